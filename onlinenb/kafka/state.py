"""The state topic: what its records hold.

Keys are `SHARD/NAME/CHUNK`. A value is a generation, a number of chunks, and that chunk of a
compressed, checksummed blob. Partition 0 has the models, which every worker follows. The others
have what only a shard's owner needs: its position, its consumer, and its remembered events.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec
import zstandard

from onlinenb.core.state import Count, EngineState
from onlinenb.kafka.client import Cluster, OffsetsLost, Reader, Record, Writer
from onlinenb.storage.envelope import Content, DamagedError, sealed_parts, unsealed
from onlinenb.stream.durability.checkpoint import StateError
from onlinenb.stream.state import ConsumerState

CHUNK = 512 << 10
MOST_PARTITIONS = 17
SETTINGS = {
    "cleanup.policy": "compact",
    "segment.ms": "300000",  # only closed segments are compacted
    "segment.bytes": str(64 << 20),
    "min.cleanable.dirty.ratio": "0.3",
    "delete.retention.ms": "3600000",
}


class Chunk(msgspec.Struct, array_like=True):
    generation: int
    count: int
    data: memoryview


class StoredModel(msgspec.Struct):
    model: EngineState
    founded: Count


class StoredConsumer(msgspec.Struct):
    stream: ConsumerState
    offset: Count


class TornError(DamagedError):
    """Part of a snapshot is missing, or belongs to another. Reading on may mend that."""


class StateTopic:
    def __init__(self, cluster: Cluster, group: str, name: str | None) -> None:
        self.cluster, self.name = cluster, name or f"{topic_prefix(group)}-state"
        self.partitions = 0

    def prepare(self, shards: int) -> None:
        self.partitions = self.cluster.ensure(self.name, min(shards + 1, MOST_PARTITIONS), SETTINGS)
        settings = self.cluster.settings(self.name)
        if settings["cleanup.policy"] != "compact":
            raise StateError(
                f"the state topic {self.name!r} has cleanup.policy={settings['cleanup.policy']}, "
                "which would delete the model; it must be compact"
            )
        if int(settings["max.message.bytes"]) < 1_000_000:
            raise StateError(f"{self.name!r} needs a max.message.bytes of 1000000 or more")

    def partition_of(self, shard: int, name: str) -> int:
        return 0 if name == "model" or self.partitions == 1 else 1 + shard % (self.partitions - 1)

    def write(
        self, writer: Writer, shard: int, name: str, generation: int, content: Any, had: int
    ) -> int:
        """Replace a blob that `had` so many chunks, or with None delete it. Gives how many now."""
        values: list[Any] = [] if content is None else compressed(content)
        count = len(values)
        for i in range(count):
            values[i] = msgspec.msgpack.encode(Chunk(generation, count, values[i]))
        values += [None] * (had - count)
        records = [(f"{shard}/{name}/{i}".encode(), value) for i, value in enumerate(values)]
        writer.send(self.name, self.partition_of(shard, name), records)
        return count


def compressed(content: Any) -> list[bytes]:
    chunker: Any = zstandard.ZstdCompressor(level=1).chunker(chunk_size=CHUNK)
    chunks = [chunk for part in sealed_parts(content) for chunk in chunker.compress(part)]
    return [*chunks, *chunker.finish()]


class Blobs:
    """The latest chunks in one partition of the state topic, of the blobs that are wanted."""

    def __init__(
        self, topic: StateTopic, partition: int, wanted: Callable[[int, str], bool]
    ) -> None:
        self.topic, self.partition, self.wanted = topic, partition, wanted
        self.chunks: dict[tuple[int, str], dict[int, bytes]] = {}
        self.changed: set[tuple[int, str]] = set()
        self.reader = Reader(topic.cluster, topic.name)
        self.rewind()

    def rewind(self) -> None:
        self.reader.start(
            self.partition, self.topic.cluster.span(self.topic.name, self.partition).start
        )

    def catch_up(self, check: Callable[[], None]) -> None:
        """Read past every transaction that is open now, whichever way it ends."""
        end = self.topic.cluster.span(self.topic.name, self.partition).stop
        self.take(self.reader.until(self.partition, end, check))

    def follow(self) -> None:
        """Read what has arrived, without waiting."""
        self.take(iter(lambda: self.reader.poll(wait_ms=0).get(self.partition), None))

    def take(self, polls: Iterable[list[Record]]) -> None:
        try:
            for record in (record for records in polls for record in records):
                shard, name, index = self.parse_key(record)
                if self.wanted(shard, name):
                    self.changed.add((shard, name))
                    chunks = self.chunks.setdefault((shard, name), {})
                    chunks[index] = record.value or b""
                    if not any(chunks.values()):
                        del self.chunks[shard, name]
        except OffsetsLost:
            raise DamagedError(
                f"records were deleted from the state topic {self.topic.name!r}"
            ) from None

    def parse_key(self, record: Record) -> tuple[int, str, int]:
        try:
            shard, name, index = (record.key or b"").decode().split("/")
            return int(shard), name, int(index)
        except ValueError:
            raise DamagedError(
                f"the topic {self.topic.name!r} is not a state topic: offset {record.offset} of "
                f"partition {self.partition} has a key of another kind"
            ) from None

    def counts(self, shard: int) -> dict[str, int]:
        return {
            name: max(chunks) + 1 for (its, name), chunks in self.chunks.items() if its == shard
        }

    @contextlib.contextmanager
    def opened(
        self, shard: int, name: str, kind: type[Content], generation: int | None = None
    ) -> Iterator[Content]:
        where = f"the {name} of shard {shard} in the topic {self.topic.name!r}"
        values = self.chunks.get((shard, name), {})
        try:
            chunks = {i: msgspec.msgpack.decode(v, type=Chunk) for i, v in values.items() if v}
            count = chunks[0].count
            generations = {chunks[i].generation for i in range(count)}
            if len(generations) > 1 or generation not in (None, *generations):
                raise KeyError
            blob = zstandard.ZstdDecompressor().stream_reader(
                b"".join(chunks[i].data for i in range(count))
            )
        except KeyError:
            raise TornError(f"{where} is missing or incomplete") from None
        except ValueError as error:
            raise DamagedError(f"{where} is damaged: {error}") from None
        try:
            with unsealed(blob, where, kind) as content:
                yield content
        except zstandard.ZstdError as error:
            raise DamagedError(f"{where} is damaged: {error}") from None


def topic_prefix(group: str) -> str:
    """Groups may have any name, and topics may not."""
    safe = "".join(
        c if c.isascii() and (c.isalnum() or c in "._-") else f"_{ord(c):x}" for c in group
    )
    return f"{safe}.onlinenb"
