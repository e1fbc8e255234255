"""Taking over the partitions of a new assignment."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from onlinenb.core.describe import size_of
from onlinenb.core.engine import Engine
from onlinenb.core.engines import restore_engine
from onlinenb.kafka import shard as stored
from onlinenb.kafka.client import Interrupted, Member, Place, Topic
from onlinenb.kafka.client.writing import NOTE
from onlinenb.kafka.job import Job, Topics
from onlinenb.kafka.log import PACKED
from onlinenb.kafka.shard import Position, Shard, check_held, made_again, read_position
from onlinenb.kafka.state import INPUT, Blobs, is_model
from onlinenb.stream.consumer import Consumer
from onlinenb.stream.durability.checkpoint import InitialModel, StateError
from onlinenb.stream.outcome import Options

SEGMENT_BYTES = 128 << 10  # the open segment is in every snapshot


@dataclass
class Takeover:
    job: Job
    topics: Topics
    initial: InitialModel
    options: Options
    member: Member
    models: Blobs
    check: Callable[[], None]
    warn: Callable[[str], None]
    first: Engine | None = None
    """The model that shard 0 starts from, if it has not started yet."""
    shards: dict[int, Shard] = field(default_factory=dict)
    inputs: dict[Place, Position] = field(default_factory=dict)
    """Of the partitions that an intake forwards."""
    altered: set[int] = field(default_factory=set)
    """The shards that their snapshots and logs would no longer rebuild."""

    def take(self, assigned: list[Place], held: dict[int, Shard]) -> None:
        """Of the shards `held` before, any that nobody else has moved on is kept."""
        state = self.topics.state
        committed = {place: self.member.committed(place, self.check) for place in assigned}
        self.models.catch_up(self.check)
        if not self.models.newest(0):
            self.first = self.initial.engine()
        numbers = {place.partition for place in assigned}
        for partition in sorted({state.partition_of(number, "position") for number in numbers}):
            own = Blobs(state, partition, lambda n, name: n in numbers and not is_model(name))
            with contextlib.closing(own.reader):
                own.catch_up(self.check)
            for place in assigned:
                if state.partition_of(place.partition, "position") != partition:
                    continue
                if place.topic == self.topics.log.name:
                    self.take_shard(place, own, held.get(place.partition), committed[place])
                else:
                    self.take_input(place, own, committed[place])

    def take_shard(self, place: Place, own: Blobs, held: Shard | None, committed: Any) -> None:
        number = place.partition
        if (number, "position") not in own.chunks:
            shard = self.new_shard(
                place, committed, own.counts(number) | self.models.counts(number)
            )
            self.altered.add(number)
        elif held and held.next is None and held.position == read_position(number, own):
            shard = held
        else:
            shard, start, _ = stored.load(number, self.models, own)
            stored.replay(shard, start, own, self.check, self.job.skip_lost)
            if self.job.skip_lost and start < shard.position.offset:
                self.altered.add(number)
        before = self.terms_of(shard)
        self.adopt(shard)
        self.shards[number] = shard
        if self.terms_of(shard) != before:
            self.altered.add(number)

    def terms_of(self, shard: Shard) -> Any:
        consumer = shard.consumer
        return consumer.options, consumer.engine.settings, msgspec.structs.astuple(shard.position)

    def take_input(self, place: Place, own: Blobs, committed: Any) -> None:
        topic, name = self.topics.inputs[place.topic], INPUT + place.topic
        direct = (
            read_position(place.partition, own)
            if (place.partition, "position") in own.chunks
            else None
        )
        if (place.partition, name) in own.chunks:
            position = read_position(place.partition, own, name)
        elif direct and direct.topic == place.topic:  # the group used to read it directly
            position = Position(place.topic, direct.offset, topic_id=direct.topic_id)
        else:
            offset = (
                committed[0] if committed and (committed[1] == NOTE or not self.job.start) else None
            )
            position = Position(
                place.topic, self.start_of(place, True) if offset is None else offset
            )
        self.check_position(place, position, topic)
        self.inputs[place] = position

    def adopt(self, shard: Shard) -> None:
        job, position, topics = self.job, shard.position, self.topics
        engine, total = shard.consumer.engine, topics.shards
        share_budget(engine, total, self.initial.asked)
        self.initial.adjust(engine)
        self.initial.check(engine.settings, f"the model of the group {job.group!r}")
        if position.topic != topics.log.name:
            if topics.is_direct or position.topic not in job.topics:
                raise StateError(
                    f"the group {job.group!r} has its state from the topic {position.topic!r}, not "
                    f"{job.topics[0]!r}. Use another --group, with --init to carry the model over"
                )
            position.topic, position.topic_id, position.offset = topics.log.name, None, 0
            position.step = PACKED
        self.check_position(Place(position.topic, shard.number), position, topics.log)
        dialect = self.options.dialect
        opened = {"envelope": None, "upserts": dialect.envelope == "debezium"}
        dialect = msgspec.structs.replace(dialect, **opened, keyed=topics.is_direct and total > 1)
        remember_bytes = max(self.options.remember_bytes // total, 1 << 20)
        limits = {"remember_bytes": remember_bytes, "segment_bytes": SEGMENT_BYTES}
        shard.consumer.configure(msgspec.structs.replace(self.options, dialect=dialect, **limits))

    def check_position(self, place: Place, position: Position, topic: Topic) -> None:
        """With --skip-lost, move it to the nearest record that there is."""
        held, offset = self.topics.state.cluster.span(place), position.next_record()
        is_same = position.topic_id in (None, topic.id)
        if not (is_same or self.job.skip_lost):
            raise made_again(topic.name)
        if topic.is_compacted and offset < held.start:  # which loses only what was superseded
            offset = position.offset = held.start
        if not self.job.skip_lost:
            check_held(place, held, offset, offset)
        nearest = min(max(offset, held.start), held.stop) if is_same else held.start
        if nearest != offset or not is_same:
            where = f"partition {place.partition} of {place.topic!r}"
            self.warn(f"{where} skips from offset {offset} to {nearest}")
            position.offset = nearest * position.step
        position.topic_id = topic.id

    def start_of(self, place: Place, is_original: bool) -> int:
        held = self.topics.state.cluster.span(place)
        return held.stop if self.job.start == "latest" and is_original else held.start

    def any_model(self) -> tuple[Engine, int]:
        """A model of the group's, and how many partitions the group began with."""
        founded, engine = self.topics.shards, self.first and restore_engine(self.first.state())
        for number in sorted({number for number, _ in self.models.chunks}):
            if found := self.models.newest(number):
                with self.models.model(number, found) as content:
                    return engine or restore_engine(content.model), content.founded
        if engine is None:
            raise Interrupted("the group's model is still being written")
        return engine, founded

    def new_shard(self, place: Place, committed: Any, chunks: dict[str, int]) -> Shard:
        job, (engine, founded) = self.job, self.any_model()
        if place.partition > 0:  # the first model counts once, but all start from its weights
            engine.forget_counts(recent_too=True)
        is_direct = self.topics.is_direct
        offset = self.start_of(place, is_direct and place.partition < founded)
        if committed and not job.start:
            if committed[1] == NOTE and not chunks:  # or its first snapshot was cut short
                raise StateError(
                    f"the group {job.group!r} has offsets but no model in the topic "
                    f"{self.topics.state.name!r}. Check --state-topic, or start afresh with "
                    "--start earliest or --start latest"
                )
            offset = committed[0]
        position = Position(place.topic, offset, 0, founded)
        if not is_direct:
            position.offset, position.step = offset * PACKED, PACKED
        return Shard(place.partition, Consumer(engine), position, chunks)


def share_budget(engine: Engine, shards: int, asked: dict[str, Any]) -> None:
    """The shards of a group share its budget. Unless told to, one loses nothing to that."""
    if engine.settings.shards != shards:
        needed = math.ceil(1.5 * shards * size_of(engine)["bytes"] / 2**20)
        has_learned = not engine.empty and "model_mb" not in asked
        megabytes = max(engine.settings.model_mb, needed * has_learned)
        engine.change(shards=shards, model_mb=megabytes)
