"""`onlinenb run`."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from onlinenb.cli import options
from onlinenb.cli.options import Given
from onlinenb.cli.signals import Stop, close_output
from onlinenb.core.engine import Engine
from onlinenb.core.engines import new_engine
from onlinenb.formats.batch import InputError
from onlinenb.formats.json.lines import chunks_of, json_lines
from onlinenb.report.status import Status
from onlinenb.report.tables import GROUPED
from onlinenb.report.terminal import say
from onlinenb.stream.consumer import Consumer
from onlinenb.stream.durability.checkpoint import InitialModel, gauges_of
from onlinenb.stream.durability.recovery import read_model
from onlinenb.stream.loop import Sink, consume
from onlinenb.stream.metrics.order import Order
from onlinenb.stream.metrics.recent import Recent
from onlinenb.stream.metrics.totals import Totals
from onlinenb.stream.outcome import Options
from onlinenb.stream.scorecard import Scorecard
from onlinenb.stream.sinks import Output, Rejects
from onlinenb.stream.tally import Tally

ONLY_KAFKA = ["output_topic", "dead_letter_topic", "state_topic", "start", "skip_lost"]
UNMATCHED = (
    "Are their events from before --start, or is --id wrong? On one topic, a label also needs the "
    "same key and partitioner as its event"
)


@click.command(short_help="Predict and learn from a stream of events.")
@click.option(
    "--state",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep all state in this folder.",
)
@click.option(
    "--init",
    type=options.MODEL_PATH,
    metavar="MODEL",
    help="Start from this model, if there is no state yet.",
)
@options.FIELDS
@options.ENVELOPE
@click.option("--model", type=options.MODEL_NAMES, help="[default: adaptive]")
@options.MODEL
@click.option(
    "--remember",
    type=click.IntRange(0, 10**9),
    default=Options().remember,
    show_default=True,
    metavar="N",
    help="Events that wait for a late label.",
)
@click.option(
    "--remember-mb",
    type=click.IntRange(1, 10**6),
    default=Options().remember_bytes >> 20,
    show_default=True,
    metavar="N",
    help="Memory for them.",
)
@options.ANSWERS
@click.option(
    "--metrics-port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="Serve Prometheus metrics.",
)
@click.option("--metrics-host", default="127.0.0.1", show_default=True, metavar="HOST")
@options.KAFKA
@click.option("--topic", multiple=True, help="A topic of events and labels. Repeat it for more.")
@click.option("--label-topic", multiple=True, help="A topic in which every record is a label.")
@click.option("--schema-registry", metavar="URL", help="For records in Avro or JSON Schema.")
@options.GROUP
@click.option("--output-topic", help="Where predictions go.  [default: stdout]")
@click.option(
    "--dead-letter-topic", help="Where rejects go.  [default: GROUP.onlinenb-dead-letters]"
)
@click.option(
    "--start",
    type=click.Choice(["earliest", "latest"]),
    help="For a new group.  [default: earliest]",
)
@click.option("--skip-lost", is_flag=True, help="Go on past offsets that retention has deleted.")
def run(**given: Any) -> None:
    """Read JSON events from stdin or Kafka, write a prediction for each, and learn their labels.

    \b
    Examples:
      echo '{"id": "m1", "body": "charged twice", "label": "billing"}' | onlinenb run
      onlinenb run --state state --init tickets.model --metrics-port 9100 < events.jsonl
      onlinenb run --kafka localhost:9092 --topic events --group router --output-topic routed
    """
    if given["kafka"] and (given["state"] or given["rejects"]):
        raise click.UsageError(
            "--state and --rejects do not go with --kafka, which keeps both in topics"
        )
    cluster = options.cluster_of(
        given, ["topic", "group"], [*ONLY_KAFKA, "label_topic", "schema_registry"]
    )
    stop = Stop(unblocks_output=cluster is None)
    asked = options.model_options(given, options.kinds_of(given))
    initial = InitialModel(asked, functools.partial(first_engine, given, asked))
    limits = {"remember": given["remember"], "remember_bytes": given["remember_mb"] << 20}
    chosen = Options(options.dialect_of(given), **limits, **options.answer_options(given))
    watch = Watch(given)
    with contextlib.closing(watch), contextlib.suppress(BrokenPipeError):
        if cluster:
            run_on_kafka(given, cluster, initial, chosen, watch, stop)
        else:
            run_on_stdin(given, initial, chosen, watch, stop)
    close_output()
    if stop.gave_up:
        raise OSError("the last predictions were not written: nothing was reading them")
    watch.tally.check_usable()


def first_engine(given: Given, asked: Given) -> Engine:
    if given["init"]:
        return read_model(given["init"], say)
    return new_engine(options.settings_of(asked, given["label"], given["id"]))


def run_on_kafka(
    given: Given, cluster: Any, initial: InitialModel, chosen: Options, watch: Watch, stop: Stop
) -> None:
    from onlinenb.kafka.job import Job
    from onlinenb.kafka.registry import Registry
    from onlinenb.kafka.worker import Worker

    topics, label_topics = (list(dict.fromkeys(given[name])) for name in ("topic", "label_topic"))
    job = Job(topics, given["group"], label_topics, *[given[name] for name in ONLY_KAFKA])
    if given["schema_registry"]:
        job.registry = Registry(given["schema_registry"], *cluster.registry)
    job.is_plain = not (job.registry or given["envelope"] or given["id"] == "@key")
    worker = Worker(cluster, job, initial, chosen, watch.scorecard, say)
    watch.tally.why_unmatched = UNMATCHED
    output = None if job.output_topic else Output(sys.stdout.buffer)
    worker.run(watch.sinks(output, worker.gauges, worker.facts), stop)


def run_on_stdin(
    given: Given, initial: InitialModel, chosen: Options, watch: Watch, stop: Stop
) -> None:
    source, output = json_lines(chunks_of(0, stop)), stop.guarding(Output(sys.stdout.buffer))
    rejects = Rejects(given["rejects"]) if given["rejects"] else None
    if not given["state"]:
        consumer = Consumer(initial.engine(), chosen, watch.scorecard)
        keepers: list[Sink] = [rejects] if rejects else []
        try:
            consume(source, consumer, *keepers, *watch.sinks(output, lambda: gauges_of([consumer])))
        finally:
            last = consumer.finish()
            for keeper in keepers:
                keeper(last)
            watch.tally(last)
        return
    from onlinenb.stream.durability.folder import Folder

    with contextlib.closing(Folder(given["state"], say)) as folder:
        consumer = folder.start(initial, chosen, rejects)
        consumer.scorecard = watch.scorecard
        try:
            consume(source, consumer, *watch.sinks(output, folder.gauges), store=folder)
        except (BrokenPipeError, InputError):
            folder.save()
            raise
        folder.save()
    if waiting := len(consumer.joiner.waiting.labels):
        say(f"{waiting:,} labels still wait for their event in {given['state']}")


class Watch:
    """What the operator sees: notices, the status line, metrics, and totals at the end."""

    def __init__(self, given: Given) -> None:
        self.tally = Tally(say, given["label"] or "label")
        self.order = Order()
        self.scorecard = Scorecard([Totals(given["min_confidence"] > 0), Recent(), self.order])
        self.address = given["metrics_host"], given["metrics_port"]
        self.started = False

    def sinks(
        self, output: Sink | None, gauges: Callable[[], dict[str, float]], facts: Any = None
    ) -> list[Sink]:
        sinks: list[Sink] = [self.tally, output] if output else [self.tally]
        if self.address[1] is not None:
            from onlinenb.report.prometheus import Exporter

            exporter = Exporter(self.tally, self.scorecard, gauges)
            exporter.facts = facts or {}
            say(f"metrics at http://{self.address[0]}:{exporter.serve(*self.address)}/metrics")
            sinks.append(exporter)
        if sys.stderr.isatty() and (output is None or not sys.stdin.isatty()):
            status = Status(self.tally, self.scorecard, self.order)
            sinks = [status.clear, *sinks, status]
        self.started = True
        return sinks

    def close(self) -> None:
        if not self.started:
            return
        self.tally.remark_on_labels()
        self.tally.remark_on_classes()
        self.tally.remark_on_waiting()
        say(self.tally.totals())
        summary = self.scorecard.summary([])
        if summary["rows"]:
            text = "accuracy {accuracy:.2%} (majority {majority:.2%}, previous label "
            text += "{previous_label:.2%}), log loss {log_loss:.3f}"
            if "coverage" in summary:
                text += ", coverage {coverage:.2%} with accuracy {answered_accuracy:.2%}"
            say(text.format(**summary, **summary["baselines"]))
            if self.order.is_flattering():
                say(GROUPED)
