"""`onlinenb edit`."""

import contextlib
from pathlib import Path
from typing import Any

import click

from onlinenb.cli import options
from onlinenb.cli.models import read_models
from onlinenb.core.engines import merged
from onlinenb.core.settings import BOUNDS
from onlinenb.report.terminal import plain, say
from onlinenb.storage.files import export_engine
from onlinenb.stream.consumer import Consumer
from onlinenb.stream.durability.recovery import read_model
from onlinenb.stream.editing import Edit
lazy from onlinenb.kafka.editing import edit_group
lazy from onlinenb.stream.durability.folder import Folder


@click.command(short_help="Rename, merge or drop classes; shrink or replace a model.")
@click.argument("model", type=options.MODEL_PATH, required=False)
@click.option(
    "--rename", multiple=True, metavar="OLD=NEW", help="Onto a class that exists, it merges."
)
@click.option("--drop", multiple=True, metavar="CLASS", help="Forget this class and its events.")
@options.fields("--ignore", "Stop using this field.")
@options.BOUNDS_OPTIONS
@click.option(
    "--replace-with", type=options.MODEL_PATH, metavar="MODEL", help="Put this model in place."
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False),
    help="Write a model file, and leave MODEL be.",
)
@options.KAFKA
@options.GROUP
def edit(**given: Any) -> None:
    """Change a model file, a state folder or a Kafka group's model, all at once or not at all.

    Stop its consumer or workers first. Remembered events and offsets are kept.

    \b
    Examples:
      onlinenb edit tickets.model --rename payments=billing --drop test
      onlinenb edit state --replace-with retrained.model
      onlinenb edit --kafka localhost:9092 --group router --ignore agent --model-mb 128
    """
    path, output = given["model"], given["output"]
    if bool(path) == bool(given["kafka"]):
        raise click.UsageError("give either MODEL or --kafka with --group")
    options.check_outputs([], [output])
    change = edit_of(given)
    if given["kafka"] and not output:
        cluster: Any = options.cluster_of(given, ["group"], ["state_topic"])
        told = edit_group(cluster, given["group"], given["state_topic"], change, say)
    elif output or not path.is_dir():
        engine = merged(read_models([path] if path else [], given), say)
        (consumer,), told = change.apply([Consumer(engine)])
        export_engine(consumer.engine, output or path)
    else:
        told = edit_folder(path, change)
    for line in told:
        click.echo(plain(line))


def edit_of(given: options.Given) -> Edit:
    pairs = [[part.strip() for part in pair.partition("=")[::2]] for pair in given["rename"]]
    if not all(old and new for old, new in pairs) or len(dict(pairs)) < len(pairs):
        raise click.UsageError("--rename takes OLD=NEW, once for each class")
    change = Edit(dict(pairs), list(given["drop"]), list(options.kinds_of(given)))
    change.bounds = {name: given[name] for name in BOUNDS if given[name]}
    if given["replace_with"]:
        change.replacement = read_model(given["replace_with"], say)
        change.replacement.freeze()
    if change == Edit():
        raise click.UsageError("say what to change, such as --rename OLD=NEW")
    return change


def edit_folder(path: Path, change: Edit) -> list[str]:
    if not (path / "snapshot").exists():
        raise ValueError(f"{path} is not a state folder: it has no snapshot")
    with contextlib.closing(Folder(path, say)) as folder:
        (folder.consumer,), told = change.apply([folder.recover(None)])
        folder.checkpoint().result()
    return told
