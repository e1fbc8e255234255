"""Reading a group's model, without joining the group."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from onlinenb.core.engine import Engine
from onlinenb.kafka.client import Cluster
from onlinenb.kafka.shard import restore
from onlinenb.kafka.state import Blobs, StateTopic, TornError
from onlinenb.stream.durability.checkpoint import StateError

TRIES = 20  # a live worker may write a snapshot while we read


def group_models(cluster: Cluster, group: str, state_topic: str | None) -> Iterator[Engine]:
    """Each shard's model, with every event that it has answered."""
    state = StateTopic(cluster, group, state_topic)
    nothing = StateError(
        f"the group {group!r} has no model: nothing is in the topic {state.name!r}"
    )
    with contextlib.closing(cluster):
        state.partitions = cluster.partitions(state.name)
        if not state.partitions:
            raise nothing
        models = Blobs(state, 0, lambda shard, name: name == "model")
        with contextlib.closing(models.reader):
            models.catch_up(lambda: None)
            if not models.chunks:
                raise nothing
            for number, _ in sorted(models.chunks):
                yield _shard_model(number, state, models)


def _shard_model(number: int, state: StateTopic, models: Blobs) -> Engine:
    partition = state.partition_of(number, "position")
    own = Blobs(state, partition, lambda shard, name: shard == number and name != "model")
    with contextlib.closing(own.reader):
        tries = TRIES
        while True:
            own.catch_up(lambda: None)
            try:
                return restore(number, models, own, lambda: None, False).consumer.engine
            except TornError:
                if not (tries := tries - 1):
                    raise
                models.catch_up(lambda: None)
