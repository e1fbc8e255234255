"""Seeing transactions through to their markers.

A Kafka 4 broker that ends a transaction while one of its partitions has no leader may never write
the marker there (KAFKA-20734). Readers then hang, and the writer's next marker decides for both
transactions: a commit takes in aborted records, and an abort loses committed ones. So nothing is
written until the last transaction is seen to have ended everywhere. A marker that is missing is
written again, by an empty transaction over the same partitions that ends the same way.
"""

import contextlib
import re
import time
import uuid
from collections.abc import Callable, Iterable
from typing import Any

from kafka import errors

from onlinenb.kafka.client.cluster import PATIENCE, Cluster, Place, Topic
from onlinenb.kafka.client.errors import Interrupted, translated, within
from onlinenb.kafka.client.writing import Writer

MARKER_SECONDS = 5.0
OUTCOMES = {"CompleteCommit": True, "CompleteAbort": False}


class Transactions:
    """Its writers have one id, so that each fences the last and aborts what that left open."""

    def __init__(self, cluster: Cluster, group: str, warn: Callable[[str], None]) -> None:
        self.cluster, self.group, self.warn = cluster, group, warn
        self.id = f"{group}.{uuid.uuid4().hex}"
        self.unsettled: set[Place] = set()  # the partitions of the last transaction
        self.committed: bool | None = (
            None  # kept until it is settled, however many tries that takes
        )
        self.producer_id = -1
        self.current: Writer | None = None
        self.suspects: set[tuple[Place, int, int]] = set()  # with a producer and an offset

    def writer(self, most_bytes: int) -> Writer:
        """`most_bytes` is the least that any of its topics takes in a batch."""
        sizes = {topic: self.cluster.partitions(topic) for topic in {t for t, _ in self.unsettled}}
        self.unsettled = {place for place in self.unsettled if place.partition < sizes[place.topic]}
        if self.unsettled:
            for topic in {place.topic for place in self.unsettled}:
                self.cluster.topic_id(topic, led=True)
            if self.committed is None:
                self.committed = self.state_of(self.id) in ("PrepareCommit", "CompleteCommit")
        self.current = writer = Writer(self.cluster, self.id, self.unsettled, most_bytes)
        try:
            self.producer_id = writer.start()
            if self.unsettled:
                writer.write_markers(self.unsettled, self.group, bool(self.committed))
                self.settle()
        except BaseException:
            writer.close()
            raise
        self.committed = None
        return writer

    def settle(self) -> None:
        """Wait for the markers of the last transaction, unless it is still open."""
        if not self.unsettled or (self.current and self.current.began is not None):
            return
        deadline, pause, ends = time.monotonic() + MARKER_SECONDS, 0.001, None
        while True:
            found = self.open_in(self.unsettled)
            if found is not None:
                waiting = {place for place, producer, _ in found if producer == self.producer_id}
            else:  # which other writers' transactions hold back too
                ends = ends or self.cluster.offsets(self.unsettled)
                stable = self.cluster.offsets(self.unsettled, stable=True)
                waiting = {place for place in stable if stable[place] < ends[place]}
            if not waiting:
                self.unsettled.clear()
                return
            if time.monotonic() > deadline:
                topic, partition = min(waiting)
                raise Interrupted(f"a transaction has not ended in {topic!r} partition {partition}")
            time.sleep(pause := min(2 * pause, 0.2))

    def open_in(self, places: Iterable[Place]) -> set[tuple[Place, int, int]] | None:
        """The open transactions. None if our login may not read one of the topics."""
        admin, asked = self.cluster.admin, list(places)
        with translated("checking transactions"), contextlib.suppress(errors.AuthorizationError):
            return {
                (place, one.producer_id, one.current_transaction_start_offset)
                for place, found in within(
                    PATIENCE, lambda: admin.describe_producers(asked)
                ).items()
                for one in found.active_producers
                if one.current_transaction_start_offset >= 0
            }
        return None

    def state_of(self, id: str) -> Any:
        admin = self.cluster.admin
        with translated("recovering"), contextlib.suppress(errors.TransactionalIdNotFoundError):
            return within(PATIENCE, lambda: admin.describe_transactions([id]))[id].state
        return None  # expired, after a week of idling

    def sweep(self, topics: list[Topic]) -> None:
        """Mend what a worker that is gone has left hanging since the last sweep."""
        found: set[tuple[Place, int, int]] = set()
        for topic in topics:
            found |= self.open_in(Place(topic.name, n) for n in range(topic.partitions)) or set()
        old, self.suspects = found & self.suspects, found
        producers = sorted({producer for _, producer, _ in old} - {self.producer_id})
        if not producers:
            return
        listed = self.cluster.ask("checking transactions", "list_transactions", None, producers)
        for one in (one for some in listed.values() for one in some):
            id, outcome = one.transactional_id, OUTCOMES.get(getattr(one.state, "value", one.state))
            hanging = {mark for mark in old if mark[1] == one.producer_id}
            places = {place for place, _, _ in hanging}
            is_ours = re.fullmatch(rf"{re.escape(self.group)}\.[0-9a-f]{{32}}", id)
            if is_ours and outcome is not None and hanging & (self.open_in(places) or set()):
                self.warn(f"mending the transaction {id}, which was left hanging")
                with contextlib.closing(Writer(self.cluster, id)) as writer:
                    writer.start()
                    writer.write_markers(places, self.group, outcome)
