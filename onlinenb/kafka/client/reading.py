"""Reading committed records: as a member of a group, or from given offsets."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from kafka import ConsumerRebalanceListener, KafkaConsumer, errors
from kafka.coordinator.assignors.range import RangePartitionAssignor

from onlinenb.kafka.client.cluster import Cluster, Place, close_quietly
from onlinenb.kafka.client.errors import Interrupted, translated

POLL_MS = 200
STALLED = 90  # seconds; longer than other clients' default transaction timeout
HANGING = "if the brokers are up, a transaction is hanging; see the docs on Kafka"


class Record(Protocol):
    topic: str
    partition: int
    offset: int
    timestamp: int
    headers: list[tuple[str, bytes | None]]
    key: bytes | None
    value: bytes | None


class Reader:
    def __init__(self, cluster: Cluster, topic: str, **options: Any) -> None:
        self.doing = f"reading {topic!r}"
        defaults: dict[str, Any] = {
            "enable_auto_commit": False,
            "isolation_level": "read_committed",
            "auto_offset_reset": "none",  # the other settings skip lost offsets
            "allow_auto_create_topics": False,
            "metrics_enabled": False,
            "fetch_max_wait_ms": POLL_MS,
            "fetch_max_bytes": 16 << 20,
            "max_partition_fetch_bytes": 8 << 20,
            "retry_backoff_ms": 20,
        }
        self.consumer = cluster.connect(KafkaConsumer, **defaults | options)

    def start(self, place: Place, offset: int) -> None:
        with translated(self.doing):
            self.consumer.assign([place])
            self.consumer.seek(place, offset)

    def poll(self, most: int = 5000, wait_ms: int = POLL_MS) -> dict[Place, list[Record]]:
        with translated(self.doing):
            return dict(self.consumer.poll(wait_ms, most))

    def position(self, place: Place) -> int:
        """Past the last record, and past the markers and aborted records that follow it."""
        with translated(self.doing):
            position: int | None = self.consumer.position(place, 1000)
        if position is None:
            raise Interrupted(f"{self.doing}: partition {place.partition} gives no position")
        return position

    def until(self, place: Place, end: int, check: Callable[[], None]) -> Iterator[list[Record]]:
        """Offsets have holes, so this goes by the position. It may give records past `end`."""
        reached, since = -1, time.monotonic()
        while (position := self.position(place)) < end:
            check()
            if position > reached:
                reached, since = position, time.monotonic()
            if time.monotonic() - since > STALLED:
                raise Interrupted(
                    f"{self.doing}: partition {place.partition} is stuck at {position}; {HANGING}"
                )
            yield from self.poll(wait_ms=20).values()

    def close(self) -> None:
        close_quietly(lambda: self.consumer.close(autocommit=False, timeout_ms=2000))


class Member(Reader, ConsumerRebalanceListener):  # type: ignore[misc]
    """After each rebalance `assigned` is a new list, whose partitions wait for `resume`."""

    def __init__(self, cluster: Cluster, topics: list[str], group: str) -> None:
        super().__init__(
            cluster,
            ", ".join(topics),
            group_id=group,
            session_timeout_ms=cluster.session_ms,
            heartbeat_interval_ms=min(1000, cluster.session_ms // 4),
            partition_assignment_strategy=[RangePartitionAssignor],
            max_partition_fetch_bytes=1 << 20,
            metadata_max_age_ms=15_000,
        )
        self.assigned: list[Place] | None = None
        self.membership: Any = None
        self.consumer.subscribe(topics, listener=self)

    # These run on the client's thread while we are in `poll`, and must not block.
    def on_partitions_revoked(self, revoked: Any) -> None:
        self.assigned = None

    on_partitions_lost = on_partitions_revoked

    def on_partitions_assigned(self, assigned: Any) -> None:
        # Asked for later, this could have generation -1, which brokers accept unfenced.
        self.membership = self.consumer.group_metadata()
        self.assigned = sorted(assigned)
        for place in assigned:
            self.consumer.pause(place)
            self.consumer.seek(place, 0)

    def committed(self, place: Place, check: Callable[[], None]) -> tuple[int, str] | None:
        """The group's offset and its note, once no open transaction can change them."""
        for _ in range(STALLED):
            check()
            with (
                translated("reading the group's offsets"),
                contextlib.suppress(errors.KafkaTimeoutError),
            ):
                found = self.consumer.committed(place, True, 1000)
                return found and (found.offset, found.metadata)
        raise Interrupted(
            f"the group's offset for partition {place.partition} never settles; {HANGING}"
        )

    def resume(self, place: Place, offset: int) -> None:
        self.seek(place, offset)
        self.pause(place, False)

    def seek(self, place: Place, offset: int) -> None:
        self.consumer.seek(place, offset)

    def pause(self, place: Place, paused: bool) -> None:
        (self.consumer.pause if paused else self.consumer.resume)(place)

    def end(self, place: Place) -> int:
        """As of the latest fetch."""
        return self.consumer.highwater(place) or 0
