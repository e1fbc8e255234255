"""`onlinenb inspect` and `onlinenb merge`."""

import sys
from collections.abc import Iterable
from typing import Any

import click

from onlinenb.cli import options
from onlinenb.core.describe import describe
from onlinenb.core.engine import Engine
from onlinenb.core.engines import merged
from onlinenb.report.terminal import say, show_json
from onlinenb.storage.files import export_engine
from onlinenb.stream.durability.recovery import read_model
lazy from onlinenb.kafka.export import group_models
lazy from onlinenb.report.summary import show_model


def read_models(paths: list[Any], given: options.Given) -> Iterable[Engine]:
    if bool(paths) == bool(given["kafka"]):
        raise click.UsageError("give either MODEL or --kafka with --group")
    if cluster := options.cluster_of(given, ["group"], ["state_topic"]):
        return group_models(cluster, given["group"], given["state_topic"], say)
    return (read_model(path, say) for path in paths)


@click.command(short_help="Show what a model has learned.")
@click.argument("model", type=options.MODEL_PATH, required=False)
@options.JSON
@options.KAFKA
@options.GROUP
def inspect(**given: Any) -> None:
    """Show a model's classes and features, and what tells each class apart.

    MODEL is a model file or a state folder, which may be in use.

    \b
    Examples:
      onlinenb inspect tickets.model
      onlinenb inspect --kafka localhost:9092 --group router --json
    """
    description = describe(
        merged(read_models([given["model"]] if given["model"] else [], given), say)
    )
    if given["as_json"]:
        show_json(sys.stdout, description)
    else:
        show_model(sys.stdout, description)


@click.command(short_help="Add models together, or export one.")
@click.argument("models", type=options.MODEL_PATH, nargs=-1, metavar="[MODEL]...")
@click.option("--output", "-o", type=click.Path(dir_okay=False), required=True, metavar="MODEL")
@click.option(
    "--base",
    type=options.MODEL_PATH,
    metavar="MODEL",
    help="The model that the parts began from, which then counts once.",
)
@options.KAFKA
@options.GROUP
def merge(**given: Any) -> None:
    """Write one model file that has learned what all of these have.

    \b
    Examples:
      onlinenb merge monday.model tuesday.model --output week.model
      onlinenb merge state --output today.model
      onlinenb merge --kafka localhost:9092 --group router --output router.model
    """
    options.check_outputs([], [given["output"]])
    base = given["base"] and read_model(given["base"], say)
    export_engine(merged(read_models(given["models"], given), say, base), given["output"])
