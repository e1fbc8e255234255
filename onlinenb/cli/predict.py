"""`onlinenb predict`."""

import sys
from typing import Any

import click

from onlinenb.cli import options
from onlinenb.cli.reading import Reading, written
from onlinenb.cli.replay import OUTPUT, REPORT, metrics_for, show, write_report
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
@REPORT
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
    options.check_outputs(
        [given["file"], given["model"]], [path, given["rejects"], given["report"]]
    )
    engine = read_model(given["model"], say)
    asked = Options(options.dialect_of(given), learn=False, **options.answer_options(given))
    named, settings = given["label"], engine.settings
    given |= {"label": named or settings.label, "id": given["id"] or settings.id}
    trial = Trial(engine, asked, metrics_for(given))
    labels = trial.consumer.labels
    if asked.threshold and labels.key_of(asked.threshold[0]) not in labels.numbers:
        raise InputError(f"--threshold: the model has no class {asked.threshold[0]!r}")
    as_csv = given["form"] == "csv" or (not given["form"] and path.lower().endswith(".csv"))
    encode = (
        AsCsv(sorted(trial.consumer.labels.names), bool(asked.explain), asked.echo)
        if as_csv
        else as_json_lines
    )
    with Reading(given, engine) as reading:
        if named and reading.columns and reading.label is None:
            raise InputError(f"--label: {reading.input.name} has no column {named!r}")
        if encode is as_json_lines:
            trial.consumer.write_json()
        output = Output(reading.enter_context(written(path)), encode)
        reading.consume(
            trial.consumer, output, shows_progress=path != "-" or not sys.stdout.isatty()
        )
    counts = reading.tally.counts
    if counts["rejects"] or counts["unusable_values"]:
        say(reading.tally.totals())
    reading.tally.check_usable()
    if counts["labels"]:
        summaries = [trial.summary(counts["rejects"], reading.columns)]
        write_report(given, reading, [trial], summaries)
        show(summaries, reading, given["as_json"], path == "-")
        return
    unused = [column.name for column in reading.columns if column.reason == "not in the model"]
    hint = f"; if {unused[-1]!r} is the label, give --label {unused[-1]!r}" if unused else ""
    if given["report"]:
        raise InputError(f"--report needs rows with labels{hint}")
    if hint and not reading.label:
        say(f"no column is known to be the label, so there is no summary{hint}")
