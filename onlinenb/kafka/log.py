"""The records of the topic that shards learn from, as batches.

A record of the intake topic packs many entries, since the client's cost is by the record. A
position there is its offset times `PACKED`, plus the place of an entry.
"""

from typing import Any, Final

import msgspec

from onlinenb.formats.batch import Batch, Reject, Tick
from onlinenb.kafka.client import Record
from onlinenb.storage.envelope import DamagedError

PACKED: Final = 4096


class Entry(msgspec.Struct, array_like=True, gc=False):
    """An input record, with its value as plain JSON; or, given a `cause`, as it came."""

    value: bytes
    key: bytes | None
    headers: list[tuple[str, bytes | None]]
    timestamp: int
    topic: str
    partition: int
    offset: int
    cause: str | None = None

    def record(self) -> Any:
        if not self.topic:
            return Tick(self.timestamp / 1000)
        return self.value if self.cause is None else Reject(self.place, self.cause, self.value)

    @property
    def place(self) -> str:
        return f"topic {self.topic}, partition {self.partition}, offset {self.offset}"


pack = msgspec.msgpack.Encoder().encode
unpack = msgspec.msgpack.Decoder(list[Entry]).decode


def packed_tick(now: float) -> bytes:
    return pack([Entry(b"", None, [], int(1000 * now) + 1, "", 0, 0)])


def batch_of(shard: int, records: list[Record], step: int, start: int, end: int) -> Batch:
    """Those from one position up to another. `step` is `PACKED`, or 1 for an input topic."""
    if step == PACKED:
        return unpacked(shard, records, start, end)
    if records and not start <= records[0].offset <= records[-1].offset < end:
        records = [record for record in records if start <= record.offset < end]
    unit = f"partition {shard}, offset"
    values: list[Any] = [record.value for record in records]
    if None in values:
        cause = "a tombstone, which has no value"
        values = [
            Reject(f"{unit} {r.offset}", cause, b"") if r.value is None else r.value
            for r in records
        ]
    return Batch(values, [record.offset for record in records], unit, origins=records, shard=shard)


def unpacked(shard: int, records: list[Record], start: int, end: int) -> Batch:
    entries: list[Entry] = []
    places: list[int] = []
    for record in records:
        first = record.offset * PACKED
        try:
            some = slice(max(start - first, 0), max(end - first, 0))
            kept = unpack(record.value or b"")[some]
        except msgspec.DecodeError:
            raise DamagedError(
                f"offset {record.offset} of the intake topic was written by another program"
            ) from None
        entries += kept
        places += range(first + some.start, first + some.start + len(kept))
    return Batch([entry.record() for entry in entries], places, "", origins=entries, shard=shard)
