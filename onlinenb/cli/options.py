"""Options that several commands share, and what they become."""

import codecs
import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from onlinenb.core.settings import BOUNDS, MODELS, Settings
from onlinenb.core.spelling import numbered
from onlinenb.formats.decoder import Dialect
lazy from onlinenb.kafka.client import Cluster
lazy from onlinenb.kafka.config import read_config

Given = dict[str, Any]
STATE_FILE = re.compile(r"snapshot|lock|(journal|events)-[0-9-]+")
Decorator = Callable[[Any], Any]
MODEL_NAMES = click.Choice(MODELS, case_sensitive=False)
MODEL_PATH = click.Path(path_type=Path)


class Number(click.FloatRange):
    name = "number"

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        number: float = super().convert(value, param, ctx)
        return self.fail("nan is not a number", param, ctx) if math.isnan(number) else number


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def known_encoding(ctx: Any, param: Any, name: str | None) -> str | None:
    try:
        return name and "".encode(name).decode(name) + codecs.lookup(name).name
    except LookupError, UnicodeError:
        raise click.BadParameter(f"there is no text encoding called {name!r}") from None


def threshold_in(ctx: Any, param: Any, text: str | None) -> tuple[str, float] | None:
    if text is None:
        return None
    name, _, least = text.rpartition("=")
    if not name.strip():
        raise click.BadParameter("give a class and a probability, such as fraud=0.2")
    return name.strip(), Number(0, 1).convert(least, param, ctx)


def fields(name: str, what: str) -> Decorator:
    return click.option(
        name, multiple=True, metavar="FIELD", help=f"{what} Repeat it, or use commas."
    )


KINDS = together(
    fields("--text", "Read this field as text."),
    fields("--categorical", "Read this field as categories."),
    fields("--ignore", "Leave this field out."),
)
BOUNDS_OPTIONS = together(
    click.option(
        "--max-values",
        type=click.IntRange(1, 10**9),
        help="Most tokens and categories kept.  [default: 1000000]",
    ),
    click.option(
        "--model-mb",
        type=click.IntRange(1, 10**9),
        metavar="N",
        help="Most memory that the model may take.  [default: 512]",
    ),
)
MODEL = together(
    KINDS,
    click.option("--alpha", type=Number(1e-100, 1e100), help="Smoothing.  [default: 1]"),
    click.option("--half-life", type=Number(0.1), help="Events after which one counts half."),
    click.option(
        "--variance-floor", type=Number(0, 1e30), help="For gaussian and mixed.  [default: 1]"
    ),
    BOUNDS_OPTIONS,
    click.option("--keep-case", is_flag=True, default=None, help="Keep Spam and spam apart."),
)
FIELDS = together(
    click.option(
        "--label",
        metavar="FIELD",
        help="Where the label is.  [default: label, or a table's last column]",
    ),
    click.option(
        "--id", metavar="FIELD", help="Where the id is; on Kafka, @key is the key.  [default: id]"
    ),
)
TABLE = together(
    FIELDS,
    click.option(
        "--encoding", callback=known_encoding, help="The file's encoding.  [default: utf-8]"
    ),
    click.option(
        "--header/--no-header", default=None, help="Without a header, columns are 0, 1, 2..."
    ),
    click.option(
        "--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark, if in doubt."
    ),
)
ENVELOPE = click.option(
    "--envelope",
    type=click.Choice(["connect", "debezium"], case_sensitive=False),
    help="Each event is inside one of these.",
)
REJECTS = click.option(
    "--rejects",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Append unusable records to this file.",
)
ANSWERS = together(
    click.option(
        "--explain",
        type=click.IntRange(0),
        default=0,
        metavar="N",
        help="Add the N strongest pieces of evidence.",
    ),
    click.option(
        "--min-confidence",
        type=Number(0, 1),
        default=0.0,
        metavar="P",
        help="Predict null below P.",
    ),
    click.option(
        "--threshold",
        callback=threshold_in,
        metavar="CLASS=P",
        help="Predict CLASS just when its probability is P or more.",
    ),
    click.option(
        "--top", type=click.IntRange(1), metavar="N", help="Give only the N likeliest classes."
    ),
    click.option(
        "--echo",
        multiple=True,
        metavar="FIELD",
        help="Copy this field into the prediction. Repeatable.",
    ),
    click.option("--strict", is_flag=True, help="Stop at the first unusable record or value."),
    REJECTS,
)
KAFKA = together(
    click.option("--kafka", metavar="HOST:PORT", help="Kafka's bootstrap servers."),
    click.option(
        "--kafka-config",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        envvar="ONLINENB_KAFKA_CONFIG",
        help="A file of TLS and SASL settings.",
    ),
)
GROUP = together(
    click.option("--group", help="The consumer group."),
    click.option(
        "--state-topic", help="Where the group keeps its model.  [default: GROUP.onlinenb-state]"
    ),
)
JSON = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def kinds_of(
    given: Given, whole_names: Callable[[str], object] = lambda name: False
) -> dict[str, str]:
    """A name with a comma is a list, unless `whole_names` knows it."""
    kinds: dict[str, str] = {}
    for kind in ("text", "categorical", "ignore"):
        for listed in given.get(kind, ()):
            for name in [listed] if whole_names(listed) else listed.split(","):
                if kinds.setdefault(name.strip(), kind) != kind:
                    raise click.UsageError(
                        f"{name!r} is in both --{kinds[name.strip()]} and --{kind}"
                    )
    return kinds


def model_options(given: Given, kinds: dict[str, str]) -> Given:
    """Only those that were given, under the names that `Settings` has."""
    names = ("model", "alpha", "half_life", "variance_floor", *BOUNDS, "keep_case")
    asked = {name: given[name] for name in names if given.get(name) is not None}
    return asked | (
        {"kinds": {numbered(name): kind for name, kind in kinds.items()}} if kinds else {}
    )


def settings_of(asked: Given, label: str | None, id: str | None) -> Settings:
    asked = {"model": "adaptive", **asked}
    if asked["model"] == "adaptive" and "half_life" in asked:
        raise click.UsageError(
            "the adaptive model sets its own memory; --half-life is for the others"
        )
    return Settings(**asked, as_text=True, label=label, id=id)


def dialect_of(given: Given) -> Dialect:
    if given["id"] and given["id"] == given["label"]:
        raise click.UsageError(f"the field {given['id']!r} cannot be both the id and the label")
    if given.get("group") and (given["id"], given["label"]) in (("label", None), (None, "id")):
        raise click.UsageError("with --id label or --label id, name the other field too")
    if given["id"] == "@key" and not given.get("group"):
        raise click.UsageError("--id @key is for `run --kafka`")
    return Dialect(given["id"], given["label"], envelope=given.get("envelope"))


def answer_options(given: Given) -> Given:
    names = "explain", "min_confidence", "strict", "echo", "threshold"
    return {name: given[name] for name in names} | {"top": given["top"] or 0}


def check_outputs(inputs: list[Any], outputs: list[Any]) -> None:
    """Before any work is done, and so that no file is written over by mistake."""
    taken = [os.path.realpath(path) for path in inputs if path]
    for path in [str(path) for path in outputs if path and str(path) != "-"]:
        real = os.path.realpath(path)
        if not os.path.isdir(os.path.dirname(real)):
            raise FileNotFoundError(2, "its folder does not exist", path)
        folder, name = os.path.split(real)
        if STATE_FILE.fullmatch(name) and os.path.exists(os.path.join(folder, "lock")):
            raise click.UsageError(f"{path} is part of a state folder; write to another file")
        if real in taken and (os.path.isfile(real) or not os.path.exists(real)):
            raise click.UsageError(f"{path} is named twice, and would be written over")
        taken.append(real)


def cluster_of(given: Given, needed: list[str], only_with: list[str]) -> Cluster | None:
    """None without --kafka."""
    for name in needed + only_with:
        option = f"--{name.replace('_', '-')}"
        if given["kafka"] and name in needed and not given[name]:
            raise click.UsageError(f"--kafka needs {option}")
        if given[name] and not given["kafka"]:
            raise click.UsageError(f"{option} needs --kafka")
    if not given["kafka"]:
        return None
    return Cluster(given["kafka"], read_config(given["kafka_config"], os.environ))
