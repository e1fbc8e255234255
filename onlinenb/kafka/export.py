"""Reading a group's model, without joining the group."""

import contextlib
import time
from collections.abc import Callable, Iterator

from onlinenb.core.engine import Engine
from onlinenb.kafka import shard as stored
from onlinenb.kafka.client import Cluster, OffsetsLost
from onlinenb.kafka.state import Blobs, StateTopic, TornError, is_model
from onlinenb.stream.durability.checkpoint import StateError

TRIES = 20  # a live worker may write a snapshot while we read


def group_models(
    cluster: Cluster, group: str, state_topic: str | None, warn: Callable[[str], None]
) -> Iterator[Engine]:
    """Each shard's model, with every event that it has answered."""
    state = StateTopic(cluster, group, state_topic)
    with contextlib.closing(cluster):
        state.partitions, found = cluster.partitions(state.name), False
        if state.partitions:
            models = Blobs(state, 0, lambda shard, name: is_model(name))
            with contextlib.closing(models.reader):
                models.catch_up(lambda: None)
                for number in sorted({number for number, _ in models.chunks}):
                    if models.newest(number):
                        found = True
                        yield _shard_model(number, models, warn)
    if not found:
        raise StateError(
            f"the group {group!r} has no model: nothing is in the topic {state.name!r}"
        )


def _shard_model(number: int, models: Blobs, warn: Callable[[str], None]) -> Engine:
    partition = models.topic.partition_of(number, "position")
    own = Blobs(models.topic, partition, lambda n, name: n == number and not is_model(name))
    with contextlib.closing(own.reader):
        lost_at = None
        for tries_left in reversed(range(TRIES)):
            own.catch_up(lambda: None)
            try:
                shard, start, taken = stored.load(number, models, own)
                if start == lost_at:
                    age = f"{time.time() - taken:,.0f} s old" if taken else "of unknown age"
                    warn(f"shard {number} is as of its snapshot, {age}: the input since is deleted")
                else:
                    stored.replay(shard, start, own, lambda: None, False)
                return shard.consumer.engine
            except OffsetsLost:  # to retention, or to a newer snapshot
                lost_at = start
            except TornError:
                if not tries_left:
                    raise
            models.catch_up(lambda: None)
    raise StateError(f"shard {number} changes too fast to be read")
