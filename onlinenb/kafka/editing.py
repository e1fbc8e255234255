"""Editing a group's model: all its shards at once, or none."""

import contextlib
import time
from collections.abc import Callable

from onlinenb.kafka import shard as stored
from onlinenb.kafka.client import Cluster, Interrupted, Member, Place, Transactions, Writer
from onlinenb.kafka.shard import Shard
from onlinenb.kafka.state import Blobs, StateTopic, is_model
from onlinenb.stream.durability.checkpoint import StateError
from onlinenb.stream.editing import Edit

JOIN_SECONDS = 60


def edit_group(
    cluster: Cluster, group: str, state_topic: str | None, edit: Edit, warn: Callable[[str], None]
) -> list[str]:
    """We join the group, so that a worker that starts meanwhile makes our commit fail."""
    state, live = StateTopic(cluster, group, state_topic), f"the group {group!r} has live workers"
    with contextlib.ExitStack() as clients:
        clients.callback(cluster.close)
        state.partitions = cluster.partitions(state.name)
        if cluster.has_members(group):
            raise StateError(f"{live}; stop them first. A killed one counts until its session ends")
        shards = read_shards(state) if state.partitions else []
        if not shards:
            raise StateError(f"the group {group!r} has no model: nothing is in {state.name!r}")
        member = Member(cluster, sorted({shard.position.topic for shard in shards}), group)
        clients.callback(member.close)
        deadline = time.monotonic() + JOIN_SECONDS
        while member.assigned is None and time.monotonic() < deadline:
            member.poll()
        places = [Place(shard.position.topic, shard.number) for shard in shards]
        if not set(places) <= set(assigned := member.assigned or []):
            raise StateError(f"{live}; stop them first")
        if [shard.position for shard in shards] != [one[0] for one in positions(state)]:
            raise StateError(f"a worker of the group {group!r} ran meanwhile; nothing was changed")
        consumers, told = edit.apply([shard.consumer for shard in shards])
        transactions = Transactions(cluster, group, warn)
        writer = clients.enter_context(contextlib.closing(transactions.writer(1 << 19)))
        offsets = {p: shard.position.next_record() for p, shard in zip(places, shards, strict=True)}

        def commit() -> None:
            if member.assigned is not assigned:
                raise Interrupted(f"{live} now; nothing was changed")
            writer.commit(member, offsets)
            transactions.settle()

        for shard, consumer in zip(shards, consumers, strict=True):
            shard.consumer = consumer
        write(shards, state, writer, commit)
    return told


def write(
    shards: list[Shard], state: StateTopic, writer: Writer, commit: Callable[[], None]
) -> None:
    for shard in shards:
        shard.begin_snapshot(1)
        while len(shard.unwritten) > 1:
            shard.write_chunks(state, writer, time.monotonic() + 0.5)
            commit()
    for shard in shards:
        shard.switch(state, writer)
    commit()


def positions(state: StateTopic) -> list[tuple[stored.Position, int, Blobs]]:
    """Of each shard, with its number and its blobs, once no transaction is open."""
    found = []
    for partition in sorted({state.partition_of(n, "position") for n in range(state.partitions)}):
        own = Blobs(state, partition, lambda number, name: not is_model(name))
        with contextlib.closing(own.reader):
            own.catch_up(lambda: None)
        numbers = [number for number, name in own.chunks if name == "position"]
        found += [(stored.read_position(number, own), number, own) for number in numbers]
    return sorted(found, key=lambda one: one[1])


def read_shards(state: StateTopic) -> list[Shard]:
    models, shards = Blobs(state, 0, lambda number, name: is_model(name)), []
    with contextlib.closing(models.reader):
        models.catch_up(lambda: None)
    for _, number, own in positions(state):
        shard, start, _ = stored.load(number, models, own)
        stored.replay(shard, start, own, lambda: None, False)
        shards.append(shard)
    return shards
