"""One input partition's model and remembered events, saved in the state topic and restored."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from typing import Any

import msgspec

from onlinenb.core.engines import restore_engine
from onlinenb.core.state import Count
from onlinenb.formats.batch import Batch, Reject
from onlinenb.kafka.client import OffsetsLost, Reader, Record, Writer
from onlinenb.kafka.state import Blobs, StateTopic, StoredConsumer, StoredModel
from onlinenb.stream.consumer import Consumer
from onlinenb.stream.durability.checkpoint import SnapshotSchedule

REPLAY_SECONDS = 3.0
SHARE_SECONDS = 5.0


class Position(msgspec.Struct):
    """How far a shard has answered, and which snapshot that follows."""

    topic: str
    offset: Count
    generation: Count
    founded: Count
    """How many partitions the input had when the group began."""


class Shard:
    def __init__(
        self, number: int, consumer: Consumer, position: Position, chunks: dict[str, int]
    ) -> None:
        self.number, self.consumer, self.position, self.chunks = number, consumer, position, chunks
        self.schedule = SnapshotSchedule(REPLAY_SECONDS, SHARE_SECONDS)

    def write(self, topic: StateTopic, writer: Writer, name: str, content: Any) -> None:
        had, generation = self.chunks.pop(name, 0), self.position.generation
        if count := topic.write(writer, self.number, name, generation, content, had):
            self.chunks[name] = count

    def write_position(self, topic: StateTopic, writer: Writer) -> None:
        self.write(topic, writer, "position", self.position)

    def write_snapshot(self, topic: StateTopic, writer: Writer) -> None:
        self.position.generation += 1
        model = StoredModel(self.consumer.engine.state(), self.position.founded)
        self.write(topic, writer, "model", model)
        self.write(
            topic, writer, "stream", StoredConsumer(self.consumer.state(), self.position.offset)
        )
        segments = {
            f"events-{n}": segment for n, segment in self.consumer.joiner.log.sealed().items()
        }
        for name in sorted(segments.keys() - self.chunks.keys()):
            self.write(topic, writer, name, segments[name].data)
        for name in [name for name in self.chunks if name.startswith("events-")]:
            if name not in segments:
                self.write(topic, writer, name, None)
        self.write_position(topic, writer)


def batch_of(partition: int, records: list[Record]) -> Batch:
    unit = f"partition {partition}, offset"
    values: list[Any] = [record.value for record in records]
    if None in values:
        cause = "a tombstone, which has no value"
        values = [
            Reject(f"{unit} {r.offset}", cause, b"") if r.value is None else r.value
            for r in records
        ]
    offsets, keys = [record.offset for record in records], [record.key for record in records]
    return Batch(values, offsets, unit, keys=keys, shard=partition)


def read_position(number: int, own: Blobs) -> Position:
    with own.opened(number, "position", Position) as position:
        return position


def restore(
    number: int, models: Blobs, own: Blobs, check: Callable[[], None], skip_lost: bool
) -> Shard:
    """Load the snapshot, and replay the input silently up to what was answered."""
    position = read_position(number, own)

    def load_segment(segment: int) -> bytes:
        with own.opened(number, f"events-{segment}", bytes) as content:
            return content

    with models.opened(number, "model", StoredModel, position.generation) as content:
        engine = restore_engine(content.model)
    with own.opened(number, "stream", StoredConsumer, position.generation) as stored:
        consumer, start = Consumer.restored(engine, stored.stream, load_segment), stored.offset
    shard = Shard(number, consumer, position, models.counts(number) | own.counts(number))
    if start < position.offset:
        began, cluster = time.perf_counter(), own.topic.cluster
        held = cluster.span(position.topic, number)
        if not skip_lost:
            check_held(position.topic, number, held, start, position.offset)
        with contextlib.closing(Reader(cluster, position.topic)) as reader:
            reader.start(number, max(start, held.start))
            for records in reader.until(number, min(position.offset, held.stop), check):
                answered = [record for record in records if record.offset < position.offset]
                # With several shards, answers came from a view that is gone.
                consumer.replay(batch_of(number, answered), not consumer.options.dialect.keyed)
        shard.schedule.worked(began)
    return shard


def check_held(topic: str, partition: int, held: range, start: int, end: int) -> None:
    if start < held.start or end > held.stop:
        cause = (
            "retention has deleted" if start < held.start else "the topic was truncated, and lacks"
        )
        lost = f"{start} to {held.start - 1}" if start < held.start else f"{held.stop} to {end - 1}"
        raise OffsetsLost(
            f"{cause} offsets {lost} of {topic!r} partition {partition}, which the stored model "
            "has not learned. To accept the loss and go on from what is left, run with --skip-lost"
        )
