"""`onlinenb run`."""

import contextlib
import functools
import os
import re
import sys
from pathlib import Path
from typing import Any

import click

from onlinenb.cli import options
from onlinenb.cli.options import Given
from onlinenb.cli.signals import Stop, close_output
from onlinenb.cli.watch import Watch
from onlinenb.core.engine import Engine
from onlinenb.core.engines import new_engine
from onlinenb.formats.batch import Batch, InputError
from onlinenb.formats.json.lines import chunks_of, json_lines
from onlinenb.report.terminal import log_as_json, say
from onlinenb.stream.consumer import Consumer
from onlinenb.stream.durability.checkpoint import InitialModel, gauges_of
from onlinenb.stream.durability.recovery import read_model
from onlinenb.stream.joining.patience import ticking
from onlinenb.stream.loop import Sink, Source, consume
from onlinenb.stream.outcome import Options, Outcome
from onlinenb.stream.sinks import Output, Rejects
lazy from onlinenb.http.guards import address_of
lazy from onlinenb.http.server import Server
lazy from onlinenb.kafka.job import Job
lazy from onlinenb.kafka.registry import Registry
lazy from onlinenb.kafka.worker import Worker
lazy from onlinenb.stream.durability.folder import Folder

ONLY_KAFKA = ["output_topic", "dead_letter_topic", "state_topic", "start", "skip_lost"]
UNMATCHED = (
    "Are their events from before --start, or is --id wrong? On one topic, a label also needs the "
    "same key and partitioner as its event"
)


UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


class Listed(click.types.StringParamType):
    envvar_list_splitter = ","


class FromEnvironment(click.Command):
    """Each option may also be ONLINENB_ and its name."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for option in self.params:
            name = "ONLINENB_" + option.opts[0].removeprefix("--").replace("-", "_").upper()
            # Kubernetes sets ONLINENB_METRICS_PORT to a URL, for a Service named onlinenb-metrics.
            option.envvar = None if os.environ.get(name, "").startswith("tcp://") else name
            option.type = Listed() if option.multiple else option.type
        return super().parse_args(ctx, args)


def set_log_format(ctx: Any, param: Any, form: str) -> None:
    if form == "json":
        log_as_json()


def patience_in(given: Given) -> Given:
    if (given["assume"] is None) != (given["after"] is None):
        raise click.UsageError("--assume and --after go together")
    if given["assume"] is None:
        return {}
    found = re.fullmatch(
        rf"([0-9]{{1,9}})|([0-9]{{1,9}}(?:\.[0-9]+)?) ?({'|'.join(UNITS)})", given["after"]
    )
    if not (found and float(found[1] or found[2]) and 0 < len(given["assume"].strip()) <= 1000):
        raise click.UsageError(
            "--assume takes a label, and --after a number of events or a time such as 90s or 24h"
        )
    if int(found[1] or 0) >= given["remember"]:
        raise click.UsageError("--remember must be more than --after, since events wait there")
    wait = {"after": int(found[1])} if found[1] else {"seconds": float(found[2]) * UNITS[found[3]]}
    return {"assume": given["assume"], **wait}


@click.command(cls=FromEnvironment, short_help="Predict and learn from a stream of events.")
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
@click.option("--assume", metavar="LABEL", help="The label of an event that gets none in time.")
@click.option("--after", metavar="N", help="That time: N more events, or such as 90s or 24h.")
@options.ANSWERS
@click.option("--http", metavar="[HOST:]PORT", help="Take events and questions over HTTP.")
@click.option(
    "--log-format",
    type=click.Choice(["text", "json"]),
    default="text",
    is_eager=True,
    expose_value=False,
    callback=set_log_format,
    help="For stderr.  [default: text]",
)
@click.option(
    "--metrics-port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="Serve /metrics, /healthz and /readyz.",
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
    """Read JSON events from stdin, HTTP or Kafka, predict each, and learn their labels.

    Each option may also be a variable, such as ONLINENB_STATE.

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
    initial = InitialModel(asked, functools.partial(first_engine, given, asked), given["init"])
    limits = {"remember": given["remember"], "remember_bytes": given["remember_mb"] << 20}
    chosen = Options(
        options.dialect_of(given), **limits, **patience_in(given), **options.answer_options(given)
    )
    watch = Watch(given)
    with (
        contextlib.closing(watch),
        contextlib.ExitStack() as stack,
        contextlib.suppress(BrokenPipeError),
    ):
        server = serving(given, chosen, watch, stack) if given["http"] else None
        if cluster:
            run_on_kafka(given, cluster, initial, chosen, watch, stop, server)
        else:
            run_locally(given, initial, chosen, watch, stop, server)
    close_output()
    if stop.gave_up:
        raise OSError("the last predictions were not written: nothing was reading them")
    if not (server or cluster):  # those have told each sender, or kept its record
        watch.tally.check_usable()


def first_engine(given: Given, asked: Given) -> Engine:
    if given["init"]:
        return read_model(given["init"], say)
    return new_engine(options.settings_of(asked, given["label"], given["id"]))


def serving(given: Given, chosen: Options, watch: Watch, stack: contextlib.ExitStack) -> Any:
    token = os.environ.get("ONLINENB_HTTP_TOKEN", "").strip() or None
    host, port = address_of(given["http"], token)
    try:
        server = Server(token, watch.probes, chosen, not given["kafka"])
    except ModuleNotFoundError:
        raise ValueError("--http needs `pip install 'onlinenb[http]'`") from None
    port = server.start(host, port)
    stack.callback(server.close)
    say(f"serving at http://{f'[{host}]' if ':' in host else host}:{port}", "info")
    return server


def run_on_kafka(
    given: Given,
    cluster: Any,
    initial: InitialModel,
    chosen: Options,
    watch: Watch,
    stop: Stop,
    server: Any,
) -> None:
    topics, label_topics = (list(dict.fromkeys(given[name])) for name in ("topic", "label_topic"))
    job = Job(topics, given["group"], label_topics, *[given[name] for name in ONLY_KAFKA])
    if given["schema_registry"]:
        job.registry = Registry(given["schema_registry"], *cluster.registry)
    job.is_plain = not (
        job.registry or given["envelope"] or given["id"] == "@key" or chosen.seconds
    )
    worker = Worker(cluster, job, initial, chosen, watch.scorecard, say)
    watch.tally.why_unmatched = UNMATCHED
    if watch.exporter:
        watch.exporter.facts, watch.probes.progress = worker.facts, worker.progress
    if server:
        server.model = lambda: worker.answering
    output = None if job.output_topic else Output(sys.stdout.buffer)
    worker.run(watch.sinks(output, worker.gauges), stop)


def run_locally(
    given: Given, initial: InitialModel, chosen: Options, watch: Watch, stop: Stop, server: Any
) -> None:
    output = server.exchange if server else stop.guarding(Output(sys.stdout.buffer))

    def source_for(consumer: Consumer) -> Source:
        if watch.exporter:
            watch.probes(Outcome(Batch([])))
        else:
            consumer.write_json()
        if not server:
            return ticking(json_lines(chunks_of(0, stop)), consumer.wants_tick)
        server.model = lambda: consumer.engine
        return ticking(
            server.exchange.batches(lambda: stop() and server.drain()), consumer.wants_tick
        )

    rejects = Rejects(given["rejects"]) if given["rejects"] else None
    if not given["state"]:
        consumer = Consumer(initial.engine(), chosen, watch.scorecard)
        keepers: list[Sink] = [rejects] if rejects else []
        try:
            consume(
                source_for(consumer),
                consumer,
                *keepers,
                *watch.sinks(output, lambda: gauges_of([consumer])),
            )
        finally:
            last = consumer.finish()
            for keeper in keepers:
                keeper(last)
            watch.tally(last)
        return
    with contextlib.closing(Folder(given["state"], say)) as folder:
        consumer = folder.start(initial, chosen, rejects)
        consumer.scorecard = watch.scorecard
        try:
            consume(
                source_for(consumer), consumer, *watch.sinks(output, folder.gauges), store=folder
            )
        except BrokenPipeError, InputError:
            folder.save()
            raise
        folder.save()
    if waiting := len(consumer.joiner.waiting.labels):
        say(f"{waiting:,} labels still wait for their event in {given['state']}")
