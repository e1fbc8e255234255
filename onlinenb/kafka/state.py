"""The state topic: what its records hold.

Keys are `SHARD/NAME/CHUNK`. A value is a generation, a number of chunks, and that chunk of a
compressed, checksummed blob. Partition 0 has the models, which every worker follows. The others
have what only a shard's owner needs: its position, its consumer, and its remembered events;
and the positions of the inputs that an intake forwards.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Literal

import msgspec
import zstandard

from onlinenb.core.state import Count, EngineState
from onlinenb.kafka.client import Cluster, OffsetsLost, Place, Reader, Record, Topic, Writer
from onlinenb.storage.envelope import Content, DamagedError, sealed_parts, unsealed
from onlinenb.stream.durability.checkpoint import StateError
from onlinenb.stream.state import ConsumerState

CHUNK = 256 << 10
SLOTS: tuple[Literal["", "-b"], ...] = (
    "",
    "-b",
)  # the endings of a snapshot's names, which take turns
INPUT = "input "  # and a topic, for a position in it
MOST_PARTITIONS = 17
TUNING = {
    "segment.ms": "300000",  # only closed segments are compacted
    "segment.bytes": str(64 << 20),
    "min.cleanable.dirty.ratio": "0.3",
    "delete.retention.ms": "3600000",
}


class Chunk(msgspec.Struct, array_like=True):
    generation: int
    count: int
    data: memoryview


decode_chunk = msgspec.msgpack.Decoder(Chunk).decode


class StoredModel(msgspec.Struct):
    model: EngineState
    founded: Count
    time: float | None = None


class StoredConsumer(msgspec.Struct):
    stream: ConsumerState
    offset: Count


class TornError(DamagedError):
    """Part of a snapshot is missing, or belongs to another. Reading on may mend that."""


class StateTopic:
    def __init__(self, cluster: Cluster, group: str, name: str | None) -> None:
        self.cluster, self.name = cluster, name or f"{topic_prefix(group)}-state"
        self.partitions = 0

    def prepare(self, shards: int, like: Topic, warn: Callable[[str], None]) -> None:
        partitions, needed = min(shards + 1, MOST_PARTITIONS), {"cleanup.policy": "compact"}
        self.topic = topic = self.cluster.ensure(self.name, partitions, needed, TUNING, like)
        self.partitions, policy = topic.partitions, topic.settings["cleanup.policy"]
        if policy != "compact":
            raise StateError(
                f"the state topic {self.name!r} has cleanup.policy={policy}, which would delete "
                "the model; it must be compact"
            )
        if topic.most_bytes < CHUNK + 4096:
            raise StateError(f"{self.name!r} needs a max.message.bytes of {CHUNK + 4096} or more")
        ours, its = (
            [t.replicas, int(t.settings.get("min.insync.replicas", 1))] for t in (topic, like)
        )
        if ours[0] < its[0] or ours[1] < its[1]:
            warn(
                f"the state topic {self.name!r} has {ours[0]} replicas and min.insync.replicas="
                f"{ours[1]}, where the input has {its[0]} and {its[1]}; it holds the only model"
            )

    def partition_of(self, shard: int, name: str) -> int:
        return 0 if is_model(name) or self.partitions == 1 else 1 + shard % (self.partitions - 1)

    def write(self, writer: Writer, shard: int, name: str, index: int, chunk: bytes | None) -> None:
        key = f"{shard}/{name}/{index}".encode()
        writer.send(self.name, self.partition_of(shard, name), [(key, chunk)])


def is_model(name: str) -> bool:
    return name.startswith("model")


def chunks_of(content: Any, generation: int) -> list[bytes]:
    chunker: Any = zstandard.ZstdCompressor(level=1).chunker(chunk_size=CHUNK)
    chunks = [chunk for part in sealed_parts(content) for chunk in chunker.compress(part)]
    chunks += chunker.finish()
    for i, data in enumerate(chunks):
        chunks[i] = msgspec.msgpack.encode(Chunk(generation, len(chunks), data))
    return chunks


class Blobs:
    """The latest chunks in one partition of the state topic, of the blobs that are wanted."""

    def __init__(
        self, topic: StateTopic, partition: int, wanted: Callable[[int, str], bool]
    ) -> None:
        self.topic, self.place, self.wanted = topic, Place(topic.name, partition), wanted
        self.chunks: dict[tuple[int, str], dict[int, bytes]] = {}
        self.changed: set[tuple[int, str]] = set()
        self.reader = Reader(topic.cluster, topic.name)
        self.reader.start(self.place, topic.cluster.span(self.place).start)

    def catch_up(self, check: Callable[[], None]) -> None:
        """Read past every transaction that is open now, whichever way it ends."""
        end = self.topic.cluster.span(self.place).stop
        self.take(self.reader.until(self.place, end, check))

    def follow(self) -> None:
        """Read what has arrived, without waiting."""
        self.take(iter(lambda: self.reader.poll(wait_ms=0).get(self.place), None))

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
                f"partition {self.place.partition} has a key of another kind"
            ) from None

    def counts(self, shard: int) -> dict[str, int]:
        """How many chunks each of a shard's blobs has."""
        return {
            name: max(chunks) + 1
            for (its, name), chunks in self.chunks.items()
            if its == shard and not name.startswith(INPUT)
        }

    def whole(self, shard: int, name: str) -> list[Chunk] | None:
        values = self.chunks.get((shard, name), {})
        try:
            chunks = {i: decode_chunk(value) for i, value in values.items() if value}
            whole = [chunks[i] for i in range(chunks[0].count)]
        except KeyError:
            return None
        except ValueError as error:
            raise DamagedError(f"{self.where(shard, name)} is damaged: {error}") from None
        return whole if len({chunk.generation for chunk in whole}) == 1 else None

    def where(self, shard: int, name: str) -> str:
        return (
            f"the {name.removesuffix(SLOTS[1])} of shard {shard} in the topic {self.topic.name!r}"
        )

    def newest(self, shard: int) -> tuple[int, str] | None:
        """The generation and the name of a shard's latest model that is whole."""
        found = {name: self.whole(shard, name) for name in (f"model{slot}" for slot in SLOTS)}
        return max(((its[0].generation, name) for name, its in found.items() if its), default=None)

    def model(self, shard: int, newest: tuple[int, str]) -> AbstractContextManager[StoredModel]:
        return self.opened(shard, newest[1], StoredModel)

    @contextlib.contextmanager
    def opened(
        self, shard: int, name: str, kind: type[Content], generation: int | None = None
    ) -> Iterator[Content]:
        where, chunks = self.where(shard, name), self.whole(shard, name)
        if chunks is None or generation not in (None, chunks[0].generation):
            raise TornError(f"{where} is missing or incomplete")
        blob = zstandard.ZstdDecompressor().stream_reader(b"".join(c.data for c in chunks))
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
