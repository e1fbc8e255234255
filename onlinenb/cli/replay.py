"""`onlinenb replay`."""

import sys
import time
from typing import Any

import click

from onlinenb.cli import options
from onlinenb.cli.options import Given
from onlinenb.cli.reading import Reading, written
from onlinenb.core.engine import Engine
from onlinenb.core.engines import new_engine
from onlinenb.core.settings import KINDS
from onlinenb.formats.batch import InputError
from onlinenb.report import tables
from onlinenb.report.terminal import say, show_json
from onlinenb.storage.files import export_engine, replacing
from onlinenb.stream.consumer import Consumer
from onlinenb.stream.loop import consume
from onlinenb.stream.metrics.order import Order
from onlinenb.stream.outcome import Options
from onlinenb.stream.sinks import Output
from onlinenb.stream.trial import Comparison, Trial
lazy from onlinenb.formats.shuffle import shuffled
lazy from onlinenb.report.page import metrics, page
lazy from onlinenb.report.summary import show_scores

OUTPUT = click.Path(dir_okay=False, allow_dash=True)
REPORT = click.option(
    "--report", type=click.Path(dir_okay=False), help="Write an HTML report here."
)


@click.command(short_help="Score a model on a table, row by row.")
@click.argument("file", type=click.Path(allow_dash=True))
@options.TABLE
@options.ENVELOPE
@click.option(
    "--model",
    "models",
    type=options.MODEL_NAMES,
    multiple=True,
    help="Repeat it to compare.  [default: adaptive]",
)
@options.MODEL
@click.option(
    "--delay",
    type=click.IntRange(0, 10**9),
    default=0,
    metavar="N",
    help="Learn each label N rows late.",
)
@click.option("--shuffle", is_flag=True, help="Take the rows in a seeded random order.")
@click.option("--seed", type=click.IntRange(0), default=0, help="For --shuffle.  [default: 0]")
@options.JSON
@click.option("--predictions", type=OUTPUT, help="Write each prediction here, as JSON Lines.")
@REPORT
@click.option(
    "--save", type=click.Path(dir_okay=False), metavar="MODEL", help="Save the model here."
)
@options.ANSWERS
def replay(**given: Any) -> None:
    """Predict each row of FILE, then learn it, and show how well that went.

    FILE is CSV, JSON, Parquet, Excel or ARFF, perhaps compressed; or - for stdin.

    \b
    Examples:
      onlinenb replay tickets.csv --label team --report tickets.html
      onlinenb replay sensors.csv --delay 100 --model adaptive --model gaussian
    """
    models = list(dict.fromkeys(given["models"])) or ["adaptive"]
    if len(models) > 1 and (given["save"] or given["predictions"]):
        raise click.UsageError("--save and --predictions take one --model")
    outputs = [given[name] for name in ("predictions", "report", "save", "rejects")]
    options.check_outputs([given["file"]], outputs)
    began = time.monotonic()
    with open_file(given, given["shuffle"]) as reading:
        reading.announce_label()
        asked = consumer_options(given)
        trials = [
            Trial(engine_for(model, given, reading), asked, metrics_for(given)) for model in models
        ]
        comparison, path = Comparison(trials), given["predictions"]
        trials[0].consumer.write_json()
        reading.consume(comparison, *[Output(reading.enter_context(written(path)))] if path else [])
        last = comparison.finish()
        for sink in reading.sinks:
            sink(last)
    tally, columns = reading.tally, reading.columns
    summaries = [trial.summary(tally.counts["rejects"], columns) for trial in trials]
    say(f"{tally.totals()} in {time.monotonic() - began:.2f} s")
    if not summaries[0]["rows"]:
        tally.label = reading.label or "label"
        tally.remark_on_labels()
        raise InputError(f"{reading.input.name} has no usable row with a label")
    is_sorted = summaries[0]["sorted_by_label"]
    if is_sorted:
        say(tables.SORTED)
    elif trials[0].metric(Order).is_flattering():
        say(tables.GROUPED)
    tally.remark_on_classes()
    if given["save"]:
        export_engine(engine_to_save(given, trials[0], reading, is_sorted), given["save"])
    write_report(given, reading, trials, summaries)
    show(summaries, reading, given["as_json"], given["predictions"] == "-")


def metrics_for(given: Given) -> list[Any]:
    if not given["report"]:
        return []
    return metrics()


def write_report(given: Given, reading: Reading, trials: list[Trial], summaries: list[Any]) -> None:
    if given["report"]:
        title = reading.input.name.rpartition("/")[2]
        with replacing(given["report"]) as file:
            file.write(page(title, trials, summaries, reading.columns).encode())


def open_file(given: Given, shuffle: bool) -> Reading:
    reading = Reading(given)
    if shuffle:
        reading.source = shuffled(reading.source, given["seed"])
    return reading


def consumer_options(given: Given) -> Options:
    return Options(
        options.dialect_of(given),
        delay=given["delay"],
        answer=bool(given["predictions"]),
        **options.answer_options(given),
    )


def engine_for(model: str, given: Given, reading: Reading) -> Engine:
    for_others = [c.name for c in reading.columns if c.needs_inference and model in KINDS]
    unused = for_others + [column.name for column in reading.columns if column.role == "ignored"]
    kinds = dict.fromkeys(unused, "ignore") | reading.kinds
    if model in ("gaussian", "binned") and reading.columns:
        words = [c.name for c in reading.columns if c.role == "string" and c.name not in kinds]
        if not (
            reading.kinds or any(column.role in ("number", "blank") for column in reading.columns)
        ):
            raise InputError(f"--model {model} needs a numeric column; the default model takes any")
        if words:
            say(f"--model {model} takes only numbers, and ignores {', '.join(map(repr, words))}")
        kinds = dict.fromkeys(words, "ignore") | kinds
    asked = options.model_options(given | {"model": model}, kinds)
    asked["units"] = {column.name: column.unit for column in reading.columns if column.unit} or None
    return new_engine(options.settings_of(asked, reading.label, given["id"]))


def engine_to_save(given: Given, trial: Trial, first: Reading, is_sorted: bool) -> Engine:
    """A model with a half-life would know only the last of sorted classes. The default model
    copes with them, but does a little better shuffled."""
    settings, can_reread = trial.engine.settings, first.input.size and given["file"] != "-"
    if is_sorted and settings.half_life is not None and not can_reread:
        raise InputError("a model saved from rows sorted by label would be spoiled; give --shuffle")
    if not (is_sorted and can_reread and trial.engine.classes.clock.fades):
        return trial.engine
    say("the saved model is learned from the rows shuffled")
    consumer = Consumer(
        new_engine(trial.engine.settings), Options(trial.consumer.options.dialect, answer=False)
    )
    with open_file(given, True) as reading:
        consume(reading.source, consumer)
    return consumer.engine


def show(
    summaries: list[tables.Summary], reading: Reading, as_json: bool, stdout_is_taken: bool
) -> None:
    file = sys.stderr if stdout_is_taken else sys.stdout
    if as_json:
        others = {"models": {s["model"]: s for s in summaries}} if len(summaries) > 1 else {}
        show_json(file, summaries[0] | others)
        for verdict in tables.verdicts(summaries):
            say(verdict)
    else:
        show_scores(file, summaries, reading.columns)
