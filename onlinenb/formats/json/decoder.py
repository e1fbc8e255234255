"""One JSON record, as an id, a label and features."""

import contextlib
import json
from typing import Any

import cython
import msgspec
from cython.cimports.onlinenb.formats.decoder import Decoder, Record
from cython.cimports.onlinenb.formats.json.shape import Scan, Shape

from onlinenb.core.settings import Settings
from onlinenb.formats.batch import TOO_DEEP, InputError
from onlinenb.formats.decoder import Dialect
from onlinenb.formats.json.envelopes import opened
from onlinenb.formats.json.shape import shape_of

FORGET = cython.declare(str, "_forget")
parse = cython.declare(object, msgspec.json.Decoder().decode)
MAX_ID = cython.declare(cython.Py_ssize_t, 10_000)  # characters
FEW = cython.declare(cython.Py_ssize_t, 16)  # records, for which no shape is looked for


@cython.final
@cython.cclass
class JsonDecoder(Decoder):
    """It takes bytes, text, or a dict that JSON could hold."""

    id_paths: tuple[str, ...]
    label_paths: tuple[str, ...]
    ignored: tuple[str, ...]
    envelope: str | None
    shape: Shape
    roles: list[str]  # of its other values
    scan: Scan

    def __init__(self, dialect: Dialect, settings: Settings) -> None:
        Decoder.__init__(self, dialect)
        self.id_paths = paths(dialect.id, ["id", settings.id], dialect.label)
        self.label_paths = paths(dialect.label, ["label", settings.label], dialect.id)
        kinds = settings.kinds or {}
        self.ignored = tuple([str(name) for name in kinds if kinds[name] == "ignore"])
        self.envelope = dialect.envelope

    @cython.ccall
    def decode(self, record: Any) -> Record:
        if type(record) is not bytes:
            record = (
                record.encode(errors="replace") if type(record) is str else encode_event(record)
            )
        raw: bytes = record
        if len(raw) == 0 or (raw[0] != 123 and raw.isspace()):
            return None  # type: ignore[return-value]
        event = self.object_in(raw)
        if self.envelope is not None:
            row = None if event is None else opened(event, self.envelope)
            if row is None:
                return None  # type: ignore[return-value]
            raw, event = raw if row is event else ENCODER.encode(row), row
        return self.record_of(event, raw)

    @cython.cfunc
    def foresee(self, records: list[Any]) -> None:
        is_poor: cython.bint = self.scan is None or 4 * self.scan.hits < self.scan.size
        self.scan = None  # type: ignore[assignment]
        if len(records) >= FEW and self.envelope is None:
            if is_poor:
                self.shape = None  # type: ignore[assignment]
                for raw in records[:3]:
                    if self.shape is None and type(raw) is bytes and len(raw) < 1 << 16:
                        with contextlib.suppress(InputError):
                            self.look_for_shape(raw)
            if self.shape is not None:
                self.scan = Scan(self.shape, records)

    def look_for_shape(self, raw: bytes) -> None:
        event = self.object_in(raw or b"{}")
        keys, paths = list(event), self.id_paths + self.label_paths
        features = self.record_of(event, raw).features
        roles = dict.fromkeys(self.ignored, "ignored")
        for role, some in (("id", self.id_paths), ("label", self.label_paths)):
            roles |= dict.fromkeys([path for path in keys if path in some][:1], role)
        others = [key for key in keys if key not in features]
        if features.keys().isdisjoint(paths) and all([key in roles for key in others]):
            self.shape = shape_of(raw, keys, features)  # type: ignore[assignment]
            self.roles = [roles[key] for key in others]

    @cython.cfunc
    def decode_at(self, records: list[Any], i: cython.Py_ssize_t) -> Record:
        row = None if self.scan is None else self.scan.numbers(i)
        if row is None:
            return self.decode(records[i])
        decoded: Record = Record.__new__(Record)
        for k in range(len(self.roles)):
            try:
                value = parse(self.scan.other(i, k))
            except (ValueError, RecursionError):  # fmt: skip
                return self.decode(records[i])
            if self.roles[k] == "id":
                decoded.id = checked_id(single(value, "id"))
            elif self.roles[k] == "label":
                decoded.label = single(value, "label")
        decoded.features, decoded.raw = row, records[i]
        decoded.has_features, decoded.speaks_of_label = True, decoded.label is not None
        return decoded

    @cython.ccall
    def recall(self, raw: bytes) -> Record:
        return self.record_of(self.object_in(raw), raw)

    def with_id(self, raw: bytes, id: Any) -> bytes:
        """For an id that came beside its record."""
        checked_id(str(id))
        start = raw[: raw.rindex(b"}")].rstrip()
        return start + b"," * (start[-1:] != b"{") + ENCODER.encode({self.id_paths[0]: id})[1:]

    def has_null_label(self, raw: bytes) -> bool:
        return is_null_in(self.object_in(raw), self.label_paths)

    def label_alone(self, record: Record, id: Any) -> bytes:
        """The record as a late label for this id, whatever else it has."""
        if id is None:
            raise InputError(f"it is on a label topic, but has no {self.id_paths[0]!r}")
        if record.forgets:
            return ENCODER.encode({self.id_paths[0]: id, FORGET: True})
        if record.label is None and not self.has_null_label(record.raw):
            raise InputError(f"it is on a label topic, but has no {self.label_paths[0]!r}")
        return ENCODER.encode({self.id_paths[0]: id, self.label_paths[0]: record.label})

    @cython.cfunc
    def object_in(self, raw: bytes) -> Any:
        event = parsed(raw)
        if type(event) is not dict and not (event is None and self.envelope):
            kind = "an array" if type(event) is list else "a single value"
            raise InputError(f"not a JSON object, but {kind}")
        return event

    @cython.cfunc
    def record_of(self, event: dict[Any, Any], raw: bytes) -> Record:
        decoded: Record = Record.__new__(Record)
        decoded.id = checked_id(take_first(event, self.id_paths, "id"))
        is_null = len(event) < 3 and is_null_in(event, self.label_paths)
        decoded.label = take_first(event, self.label_paths, "label")
        decoded.speaks_of_label = is_null or decoded.label is not None
        if FORGET in event:
            forgets = event.pop(FORGET)
            if forgets is not None and type(forgets) is not bool:
                raise InputError(f"{FORGET} must be true, without quotes; got {forgets!r:.40}")
            decoded.forgets = forgets is True
            if decoded.forgets:
                event, decoded.speaks_of_label = {}, True
        had_any = len(event) > 0
        for name in self.ignored:
            event.pop(name, None)
        is_label = decoded.id is not None and decoded.label is not None
        decoded.has_features = len(event) > 0 or (had_any and not is_label)
        decoded.features, decoded.raw = event, raw
        return decoded


def paths(given: str | None, usual: list[str | None], taken: str | None) -> tuple[str, ...]:
    return (given,) if given else tuple(dict.fromkeys([p for p in usual if p and p != taken]))


@cython.cfunc
def checked_id(id: Any) -> Any:
    if type(id) is str and len(id) > MAX_ID:
        raise InputError(f"the id has more than {MAX_ID:,} characters")
    return id


@cython.cfunc
def take_first(event: dict[Any, Any], paths: tuple[str, ...], what: str) -> Any:
    for path in paths:
        value = take(event, path, what)
        if value is not None:
            return value
    return None


@cython.cfunc
def is_null_in(event: dict[Any, Any], paths: tuple[str, ...]) -> cython.bint:
    for path in paths:  # noqa: SIM110 - a generator would not compile to a loop
        if value_at(event, path, False) is None:
            return True
    return False


def value_at(event: Any, path: str, default: Any = None) -> Any:
    while type(event) is dict and path not in event and "." in path:
        head, _, path = path.partition(".")
        event = event.get(head)
    return event.get(path, default) if type(event) is dict else default


@cython.ccall
def parsed(raw: bytes) -> Any:
    try:
        return parse(raw)
    except (ValueError, RecursionError):  # fmt: skip
        return decode_leniently(raw)


def decode_leniently(raw: bytes) -> Any:
    """Python's own encoder writes NaN and Infinity. They spoil one value, not the event."""
    if raw[0] == 0 and len(raw) > 4:
        raise InputError("not JSON, but perhaps Avro or the like; see --schema-registry")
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
    """Remove the value at a path, and any object that this leaves empty."""
    value = event.pop(path, None)
    if value is None and "." in path:
        head, _, rest = path.partition(".")
        inner = event.get(head)
        if type(inner) is dict:
            value = take(inner, rest, what)
            if not inner:
                del event[head]
    return single(value, what)


@cython.cfunc
def single(value: Any, what: str) -> Any:
    """An id or a label. Blank is None."""
    if type(value) is str:
        text: str = value
        return text if text and (32 < ord(text[0]) < 127 or not text.isspace()) else None
    if type(value) is list or type(value) is dict:
        kind = "a list" if type(value) is list else "an object"
        raise InputError(f"the {what} is {kind}; it must be a string, a number or a bool")
    return value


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


def printable(record: Any) -> bytes:
    """Any record, as it is shown among the rejects."""
    try:
        return record if type(record) is bytes else encode_event(record)
    except InputError:
        return repr(record).encode(errors="replace")


def from_numpy(value: Any) -> Any:
    return value.tolist()


ENCODER = msgspec.json.Encoder(enc_hook=from_numpy)
