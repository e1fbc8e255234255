"""One JSON record, as an id, a label and features."""

from __future__ import annotations

import json
from typing import Any

import cython
import msgspec

from onlinenb.core.limits import MAX_DEPTH
from onlinenb.core.settings import Settings
from onlinenb.formats.batch import InputError, Row

MAX_ID = cython.declare(cython.Py_ssize_t, 10_000)  # characters
TOO_DEEP = f"objects are nested more than {MAX_DEPTH} deep"


class Dialect(msgspec.Struct, frozen=True):
    """Where an event keeps its id and its label. Paths may be dotted.

    None is the usual name or, failing that, the one that the model was made with.
    """

    id: str | None = None
    label: str | None = None
    keyed: bool = False  # a late label needs a key, to reach its event's partition


class Parser:
    def __init__(self, dialect: Dialect, settings: Settings) -> None:
        self.dialect = dialect
        self.id_paths = paths(dialect.id, ["id", settings.id], dialect.label)
        self.label_paths = paths(dialect.label, ["label", settings.label], dialect.id)
        kinds = settings.kinds or {}
        ignored = [str(name) for name in kinds if kinds[name] == "ignore"]
        self.ignored = tuple(ignored)
        self.decode = msgspec.json.Decoder().decode

    def parse(self, raw: bytes) -> dict[Any, Any]:
        """The features. Leaves `id`, `label` and `has_features` as the record has them."""
        try:
            event = self.decode(raw)
        except (ValueError, RecursionError):
            event = decode_leniently(raw)
        if type(event) is not dict:
            kind = "an array" if type(event) is list else "a single value"
            raise InputError(f"not a JSON object, but {kind}")
        self.id: Any = take_first(event, self.id_paths, "id")
        if type(self.id) is str and len(self.id) > MAX_ID:
            raise InputError(f"the id has more than {MAX_ID:,} characters")
        self.label: Any = take_first(event, self.label_paths, "label")
        had_any = len(event) > 0
        for name in self.ignored:
            event.pop(name, None)
        is_label = self.id is not None and self.label is not None
        self.has_features = len(event) > 0 or (had_any and not is_label)
        return event

    def row(self, raw: bytes) -> Row:
        features = self.parse(raw)
        return self.id, self.label, features


def paths(given: str | None, usual: list[str | None], taken: str | None) -> tuple[str, ...]:
    return (given,) if given else tuple(dict.fromkeys([p for p in usual if p and p != taken]))


@cython.cfunc
def take_first(event: dict[Any, Any], paths: tuple[str, ...], what: str) -> Any:
    for path in paths:
        value = take(event, path, what)
        if value is not None:
            return value
    return None


def decode_leniently(raw: bytes) -> Any:
    """Python's own encoder writes NaN and Infinity. They spoil one value, not the event."""
    try:
        event = json.loads(raw.decode("utf-8-sig"), parse_constant=constant)
        msgspec.json.encode(event)  # refuses half a surrogate pair
    except UnicodeDecodeError as error:
        raise InputError(f"not UTF-8: byte {error.start + 1} is {raw[error.start]:#x}") from None
    except UnicodeEncodeError:
        raise InputError("not valid Unicode: it has half of a surrogate pair") from None
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise InputError(f"not JSON: {cause} at character {error.pos + 1}") from None
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except ValueError:
        raise InputError("a number has thousands of digits") from None
    return event


def constant(name: str) -> Any:
    return None if name == "NaN" else float(name)


@cython.cfunc
def take(event: dict[Any, Any], path: str, what: str) -> Any:
    """Remove the value at a path, and any object that this leaves empty. Blank is None."""
    value = event.pop(path, None)
    if value is None and "." in path:
        head, _, rest = path.partition(".")
        inner = event.get(head)
        if type(inner) is dict:
            value = take(inner, rest, what)
            if not inner:
                del event[head]
    if type(value) is str:
        text: str = value
        return text if text and (32 < ord(text[0]) < 127 or not text.isspace()) else None
    if type(value) is list or type(value) is dict:
        kind = "a list" if type(value) is list else "an object"
        raise InputError(f"the {what} is {kind}; it must be a string, a number or a bool")
    return value


def flattened(features: dict[Any, Any], prefix: str = "") -> dict[str, Any]:
    """The values that are not null, by dotted name."""
    flat: dict[str, Any] = {}
    for name, value in features.items():
        if type(value) is dict:
            flat.update(flattened(value, f"{prefix}{name}."))
        elif value is not None:
            flat[f"{prefix}{name}"] = value
    return flat


def encode_event(record: Any) -> bytes:
    """A dict or a table's row as JSON."""
    if type(record) is tuple:
        event = {"id": record[0], **(record[2] if type(record[2]) is dict else record[2].as_dict())}
        if record[1] is not None:
            event["label"] = record[1]
        record = event
    try:
        return ENCODER.encode(record)
    except (TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"cannot be written as JSON: {error}") from None


def from_numpy(value: Any) -> Any:
    return value.tolist()


ENCODER = msgspec.json.Encoder(enc_hook=from_numpy)
