"""Taking over the partitions of a new assignment."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from onlinenb.core.describe import size_of
from onlinenb.core.engine import Engine
from onlinenb.core.engines import restore_engine
from onlinenb.kafka.client import Interrupted, Member
from onlinenb.kafka.client.writing import NOTE
from onlinenb.kafka.job import Job, Topics
from onlinenb.kafka.shard import Position, Shard, check_held, read_position, restore
from onlinenb.kafka.state import Blobs, StoredModel, TornError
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

    def shards(self, assigned: list[int], held: dict[int, Shard]) -> dict[int, Shard]:
        """Of those `held` before, any that nobody else has moved on is kept."""
        state = self.topics.state
        committed = {number: self.member.committed(number, self.check) for number in assigned}
        self.models.catch_up(self.check)
        if (0, "model") not in self.models.chunks:
            self.first = self.initial.engine()
        shards: dict[int, Shard] = {}
        for partition in sorted({state.partition_of(number, "position") for number in assigned}):
            numbers = [n for n in assigned if state.partition_of(n, "position") == partition]
            own = Blobs(state, partition, lambda n, name: n in assigned and name != "model")
            with contextlib.closing(own.reader):
                own.catch_up(self.check)
            for number in numbers:
                if not (own.counts(number) or self.models.counts(number)):
                    shards[number] = self.new_shard(number, committed[number])
                elif number in held and held[number].position == read_position(number, own):
                    shards[number] = held[number]
                else:
                    shards[number] = restore(
                        number, self.models, own, self.check, self.job.skip_lost
                    )
                self.adopt(shards[number])
        return shards

    def adopt(self, shard: Shard) -> None:
        job, position, total = self.job, shard.position, self.topics.shards
        engine = shard.consumer.engine
        share_budget(engine, total, self.initial.asked)
        self.initial.adjust(engine)
        self.initial.check(engine.settings, f"the model of the group {job.group!r}")
        if position.topic != job.topic:
            raise StateError(
                f"the group {job.group!r} has its state from the topic {position.topic!r}, not "
                f"{job.topic!r}. Use another --group, with --init to carry the model over"
            )
        held = self.topics.state.cluster.span(job.topic, shard.number)
        if not job.skip_lost:
            check_held(job.topic, shard.number, held, position.offset, position.offset)
        elif not held.start <= position.offset <= held.stop:
            self.warn(
                f"partition {shard.number} skips from offset {position.offset} to {held.start}"
            )
            position.offset = held.start
        shard.consumer.configure(
            msgspec.structs.replace(
                self.options,
                dialect=msgspec.structs.replace(self.options.dialect, keyed=total > 1),
                remember_bytes=max(self.options.remember_bytes // total, 1 << 20),
                segment_bytes=SEGMENT_BYTES,
            )
        )

    def new_shard(self, number: int, committed: tuple[int, str] | None) -> Shard:
        job, founded = self.job, self.topics.shards
        engine = restore_engine(self.first.state()) if self.first else None
        for stored, name in sorted(self.models.chunks):
            with (
                contextlib.suppress(TornError),
                self.models.opened(stored, name, StoredModel) as content,
            ):
                founded, engine = content.founded, engine or restore_engine(content.model)
                break
        if engine is None:
            raise Interrupted("the group's model is still being written")
        if number > 0:  # the first model counts once, but every shard starts from its weights
            engine.forget_counts(recent_too=True)
        held = self.topics.state.cluster.span(job.topic, number)
        offset = held.stop if job.start == "latest" and number < founded else held.start
        if committed and not job.start:
            if committed[1] == NOTE:
                raise StateError(
                    f"the group {job.group!r} has offsets but no model in the topic "
                    f"{self.topics.state.name!r}. Check --state-topic, or start afresh with "
                    "--start earliest or --start latest"
                )
            offset = committed[0]
        return Shard(number, Consumer(engine), Position(job.topic, offset, 0, founded), {})


def share_budget(engine: Engine, shards: int, asked: dict[str, Any]) -> None:
    """The shards of a group share its budget. Unless told to, one loses nothing to that."""
    if engine.settings.shards != shards:
        needed = math.ceil(1.5 * shards * size_of(engine)["bytes"] / 2**20)
        has_learned = not engine.empty and "model_mb" not in asked
        megabytes = max(engine.settings.model_mb, needed * has_learned)
        engine.change(shards=shards, model_mb=megabytes)
