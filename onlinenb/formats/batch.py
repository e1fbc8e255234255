"""What a source hands to the consumer."""

import base64
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from onlinenb.core.limits import MAX_DEPTH

TOO_DEEP = f"objects are nested more than {MAX_DEPTH} deep"
MAX_RECORD = 8 << 20
"""Bytes in a line of JSON, or characters in a row of a table."""

Row = tuple[Any, ...]
"""A table's row: its id, its label, its features, and perhaps the cells to echo."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause."""


class Reject(msgspec.Struct):
    """A record that is set aside."""

    place: str
    cause: str
    record: bytes
    origin: Any = None

    def encode(self) -> bytes:
        fields = {"place": self.place, "cause": self.cause}
        try:
            fields["record"] = self.record.decode()
        except UnicodeDecodeError:
            fields["record"] = self.record.decode(errors="replace")
            fields["base64"] = base64.b64encode(self.record).decode()
        return msgspec.json.encode(fields)


class Tick(msgspec.Struct):
    """A record that only tells the time."""

    time: float


class Notice(msgspec.Struct, frozen=True):
    """Something that the user should hear. Notices are counted and rate-limited by kind."""

    kind: str
    text: str
    record: int = 0  # which one in its batch


class Batch(msgspec.Struct):
    """Records in order. Each is for the consumer's `Decoder`, or a table's `Row`, or a `Reject`.

    An empty batch lets the loop attend to the clock while input is idle.
    """

    records: list[Any]
    places: Sequence[int] = ()
    unit: str = "line"
    notices: list[Notice] = []
    origins: Sequence[Any] | None = None
    """What each record came as, where what is written must match it: its key, headers and time."""
    shard: int = 0

    def place(self, i: int) -> str:
        if not self.unit and self.origins:
            return str(self.origins[i].place)
        return f"{self.unit} {self.places[i]}" if self.places else f"record {i + 1}"


def batches(records: Iterable[Any], size: int = 1) -> Iterator[Batch]:
    """A source made from any iterable of dicts or JSON lines."""
    rest, first = iter(records), 1
    while some := list(itertools.islice(rest, size)):
        yield Batch(some, range(first, first + len(some)), "record")
        first += len(some)
