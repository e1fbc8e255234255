"""`onlinenb predict`."""

from __future__ import annotations

import sys
from typing import Any

import click

from onlinenb.cli import options
from onlinenb.cli.reading import Reading, written
from onlinenb.cli.replay import OUTPUT, show
from onlinenb.formats.batch import InputError
from onlinenb.formats.output import AsCsv, as_json_lines
from onlinenb.report.terminal import say
from onlinenb.stream.durability.recovery import read_model
from onlinenb.stream.outcome import Options
from onlinenb.stream.sinks import Output
from onlinenb.stream.trial import Trial


@click.command(short_help="Predict with a saved model, and learn nothing.")
@click.argument("model", type=options.MODEL_PATH)
@click.argument("file", type=click.Path(allow_dash=True), default="-")
@options.TABLE
@options.ENVELOPE
@click.option(
    "--output", "--predictions", type=OUTPUT, help="Write the predictions here.  [default: stdout]"
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["json", "csv"]),
    help="[default: csv if --output ends in .csv]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the summary as one JSON object.")
@options.ANSWERS
def predict(**given: Any) -> None:
    """Predict each row or event of FILE, or of stdin. If they have labels, score them too.

    MODEL is a model file or a state folder. If predictions take stdout, the summary takes stderr.

    \b
    Examples:
      onlinenb predict tickets.model new.csv --output routed.csv
      echo '{"body": "charged twice"}' | onlinenb predict state --explain 3
    """
    path = given["output"] or "-"
    options.check_outputs([given["file"], given["model"]], [path, given["rejects"]])
    engine = read_model(given["model"], say)
    asked = Options(options.dialect_of(given), learn=False, **options.answer_options(given))
    named, settings = given["label"], engine.settings
    given |= {"label": named or settings.label, "id": given["id"] or settings.id}
    trial = Trial(engine, asked, [])
    as_csv = given["form"] == "csv" or (not given["form"] and path.lower().endswith(".csv"))
    encode = (
        AsCsv(sorted(trial.consumer.labels.names), bool(asked.explain)) if as_csv else as_json_lines
    )
    with Reading(given, engine) as reading:
        if named and reading.columns and reading.label is None:
            raise InputError(f"--label: {reading.input.name} has no column {named!r}")
        output = Output(reading.enter_context(written(path)), encode)
        reading.consume(
            trial.consumer, output, shows_progress=path != "-" or not sys.stdout.isatty()
        )
    counts = reading.tally.counts
    if counts["rejects"] or counts["unusable_values"]:
        say(reading.tally.totals())
    reading.tally.check_usable()
    if counts["labels"]:
        show(
            [trial.summary(counts["rejects"], reading.columns)],
            reading,
            given["as_json"],
            path == "-",
        )
