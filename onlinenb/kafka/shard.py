"""One partition's model and remembered events, saved in the state topic and restored."""

import contextlib
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Literal

import msgspec

from onlinenb.core.engines import restore_engine
from onlinenb.core.state import Count
from onlinenb.kafka.client import OffsetsLost, Place, Reader, Writer
from onlinenb.kafka.log import batch_of
from onlinenb.kafka.state import SLOTS, Blobs, StateTopic, StoredConsumer, StoredModel, chunks_of
from onlinenb.stream.consumer import Consumer
from onlinenb.stream.durability.checkpoint import SnapshotSchedule

REPLAY_SECONDS = 3.0
SHARE_SECONDS = 5.0


class Position(msgspec.Struct):
    """How far a partition has been dealt with. For a shard, also which snapshot that follows."""

    topic: str
    offset: Count
    generation: Count = 0
    founded: Count = 0
    """How many partitions the input had when the group began."""
    topic_id: str | None = None
    slot: Literal["", "-b"] = ""
    step: Literal[1, 4096] = 1

    def next_record(self) -> int:
        return self.offset // self.step


class Shard:
    """A snapshot may take many transactions, so it goes into the slot that is not in use. The
    position then switches to it, in the same transaction that deletes the old one.

    `chunks` has the size of each of the shard's blobs in the topic, whole or not.
    """

    def __init__(
        self, number: int, consumer: Consumer, position: Position, chunks: dict[str, int]
    ) -> None:
        self.number, self.consumer, self.position, self.chunks = number, consumer, position, chunks
        self.schedule = SnapshotSchedule(REPLAY_SECONDS, SHARE_SECONDS)
        self.saved = set(consumer.joiner.log.stored)  # the segments that the snapshot has
        self.unwritten: deque[tuple[str, int, bytes | None]] = deque()
        self.next: tuple[Position, set[str]] | None = None  # as of the unfinished snapshot
        self.covered = 0  # the offset before which the log is no longer needed

    def begin_snapshot(self, peers: int) -> None:
        began, position, consumer = time.perf_counter(), self.position, self.consumer
        # By the clock, so that no chunk of a snapshot that was abandoned passes for one of ours.
        generation = max(position.generation + 1, int(1000 * time.time()))
        slot = SLOTS[position.generation > 0 and position.slot == SLOTS[0]]
        segments = consumer.joiner.log.sealed()
        blobs: dict[str, Any] = {name: segments[name].data for name in segments.keys() - self.saved}
        blobs[f"stream{slot}"] = StoredConsumer(consumer.state(), position.offset)
        for name, content in blobs.items():
            self.replace(name, chunks_of(content, generation))
        with consumer.engine:
            model = StoredModel(consumer.engine.state(), position.founded, time.time())
            self.replace(f"model{slot}", chunks_of(model, generation))
        self.next = (
            msgspec.structs.replace(position, generation=generation, slot=slot),
            set(segments),
        )
        self.schedule.took(began, 2 * peers)  # sending it costs about as much again

    def replace(self, name: str, chunks: list[bytes]) -> None:
        surplus = [None] * (self.chunks.pop(name, 0) - len(chunks))
        self.unwritten += [(name, i, chunk) for i, chunk in enumerate([*chunks, *surplus])][::-1]
        self.chunks |= {name: len(chunks)} if chunks else {}

    def write_chunks(self, topic: StateTopic, writer: Writer, deadline: float) -> None:
        """Of the snapshot that was begun. One of the model's is left, so no reader takes it yet."""
        while len(self.unwritten) > 1:
            name, index, chunk = self.unwritten.popleft()
            topic.write(writer, self.number, name, index, chunk)
            if len(chunk or b"") > 1 << 16:
                writer.flush()  # so that a slow broker or a quota is felt at once
                if time.monotonic() > deadline:
                    return

    def switch(self, topic: StateTopic, writer: Writer) -> None:
        assert self.next is not None
        topic.write(writer, self.number, *self.unwritten.pop())
        (taken, self.saved), self.next = self.next, None
        self.position.generation, self.position.slot = taken.generation, taken.slot
        self.covered = taken.next_record()
        kept = {f"model{taken.slot}", f"stream{taken.slot}", *self.saved}
        for name in self.chunks.keys() - kept - {"position"}:
            for index in range(self.chunks.pop(name)):
                topic.write(writer, self.number, name, index, None)
        write_position(topic, writer, self.number, "position", self.position)


def write_position(
    topic: StateTopic, writer: Writer, number: int, name: str, position: Position
) -> None:
    topic.write(writer, number, name, 0, chunks_of(position, position.generation)[0])


def read_position(number: int, own: Blobs, name: str = "position") -> Position:
    with own.opened(number, name, Position) as position:
        return position


def load(number: int, models: Blobs, own: Blobs) -> tuple[Shard, int, float | None]:
    """The shard as of its snapshot; and the position and time at which that was taken."""
    position = read_position(number, own)
    slot, generation = position.slot, position.generation

    def load_segment(name: str) -> bytes:
        with own.opened(number, name, bytes) as content:
            return content

    with models.opened(number, f"model{slot}", StoredModel, generation) as content:
        engine, taken = restore_engine(content.model), content.time
    with own.opened(number, f"stream{slot}", StoredConsumer, generation) as stored:
        consumer, start = Consumer.restored(engine, stored.stream, load_segment), stored.offset
    return (
        Shard(number, consumer, position, models.counts(number) | own.counts(number)),
        start,
        taken,
    )


def replay(
    shard: Shard, start: int, own: Blobs, check: Callable[[], None], skip_lost: bool
) -> None:
    """Silently, up to what was answered."""
    position, cluster = shard.position, own.topic.cluster
    if start >= position.offset:
        return
    began, place = time.perf_counter(), Place(position.topic, shard.number)
    first, end = start // position.step, -(-position.offset // position.step)
    is_there = cluster.partitions(place.topic) > place.partition
    is_same = is_there and position.topic_id in (None, cluster.topic_id(place.topic))
    held = cluster.span(place) if is_same else range(end, end)
    if not (is_same or skip_lost):
        raise made_again(place.topic)
    if not skip_lost:
        check_held(place, held, first, end)
    with contextlib.closing(Reader(cluster, place.topic)) as reader:
        reader.start(place, max(first, held.start))
        for records in reader.until(place, min(end, held.stop), check) if held else ():
            batch = batch_of(shard.number, records, position.step, start, position.offset)
            # With several shards, answers came from a view that is gone.
            shard.consumer.replay(
                batch,
                shard.consumer.engine.settings.shards == 1
                and not shard.consumer.options.dialect.keyed,
            )
    shard.schedule.worked(began)


def made_again(topic: str) -> OffsetsLost:
    return OffsetsLost(
        f"the topic {topic!r} was deleted, and one of that name is another topic. To go on from "
        "its start, run with --skip-lost"
    )


def check_held(place: Place, held: range, start: int, end: int) -> None:
    if start < held.start or end > held.stop:
        cause = (
            "retention has deleted" if start < held.start else "the topic was truncated, and lacks"
        )
        lost = f"{start} to {held.start - 1}" if start < held.start else f"{held.stop} to {end - 1}"
        raise OffsetsLost(
            f"{cause} offsets {lost} of {place.topic!r} partition {place.partition}, which the "
            "stored model has not learned. To accept the loss and go on from what is left, run "
            "with --skip-lost"
        )
