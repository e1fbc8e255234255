"""Reading committed records: as a member of a group, or from given offsets."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from kafka import ConsumerRebalanceListener, KafkaConsumer, TopicPartition, errors
from kafka.coordinator.assignors.range import RangePartitionAssignor

from onlinenb.kafka.client.cluster import Cluster, close_quietly
from onlinenb.kafka.client.errors import Interrupted, translated

POLL_MS = 200
STALLED = 90  # seconds; longer than other clients' default transaction timeout
HANGING = "if the brokers are up, look for a hanging transaction with kafka-transactions.sh"


class Record(Protocol):
    offset: int
    key: bytes | None
    value: bytes | None


class Reader:
    def __init__(self, cluster: Cluster, topic: str, **options: Any) -> None:
        self.topic, self.doing = topic, f"reading the topic {topic!r}"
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

    def place(self, partition: int) -> Any:
        return TopicPartition(self.topic, partition)

    def start(self, partition: int, offset: int) -> None:
        with translated(self.doing):
            self.consumer.assign([self.place(partition)])
            self.consumer.seek(self.place(partition), offset)

    def poll(self, most: int = 5000, wait_ms: int = POLL_MS) -> dict[int, list[Record]]:
        with translated(self.doing):
            found = self.consumer.poll(wait_ms, most)
        return {place.partition: records for place, records in found.items()}

    def position(self, partition: int) -> int:
        """Past the last record, and past the markers and aborted records that follow it."""
        with translated(self.doing):
            position: int | None = self.consumer.position(self.place(partition), 1000)
        return position or 0

    def until(self, partition: int, end: int, check: Callable[[], None]) -> Iterator[list[Record]]:
        """Offsets have holes, so this goes by the position. It may give records past `end`."""
        reached, since = -1, time.monotonic()
        while (position := self.position(partition)) < end:
            check()
            if position > reached:
                reached, since = position, time.monotonic()
            if time.monotonic() - since > STALLED:
                raise Interrupted(
                    f"{self.doing}: stuck at offset {position} of partition {partition}; {HANGING}"
                )
            yield from self.poll(wait_ms=20).values()

    def close(self) -> None:
        close_quietly(lambda: self.consumer.close(autocommit=False, timeout_ms=2000))


class Member(Reader, ConsumerRebalanceListener):  # type: ignore[misc]
    """After each rebalance `assigned` is a new list, whose partitions wait for `resume`."""

    def __init__(self, cluster: Cluster, topic: str, group: str) -> None:
        super().__init__(
            cluster,
            topic,
            group_id=group,
            session_timeout_ms=cluster.session_ms,
            heartbeat_interval_ms=min(1000, cluster.session_ms // 4),
            partition_assignment_strategy=[RangePartitionAssignor],
            max_partition_fetch_bytes=1 << 20,
            metadata_max_age_ms=15_000,
        )
        self.assigned: list[int] | None = None
        self.membership: Any = None
        self.consumer.subscribe([topic], listener=self)

    # These run on the client's thread while we are in `poll`, and must not block.
    def on_partitions_revoked(self, revoked: Any) -> None:
        self.assigned = None

    on_partitions_lost = on_partitions_revoked

    def on_partitions_assigned(self, assigned: Any) -> None:
        # Asked for later, this could have generation -1, which brokers accept unfenced.
        self.membership = self.consumer.group_metadata()
        self.assigned = sorted(place.partition for place in assigned)
        for place in assigned:
            self.consumer.pause(place)
            self.consumer.seek(place, 0)

    def committed(self, partition: int, check: Callable[[], None]) -> tuple[int, str] | None:
        """The group's offset and its note, once no open transaction can change them."""
        for _ in range(STALLED):
            check()
            with (
                translated("reading the group's offsets"),
                contextlib.suppress(errors.KafkaTimeoutError),
            ):
                found = self.consumer.committed(self.place(partition), True, 1000)
                return found and (found.offset, found.metadata)
        raise Interrupted(f"the group's offset for partition {partition} never settles; {HANGING}")

    def resume(self, partition: int, offset: int) -> None:
        self.consumer.seek(self.place(partition), offset)
        self.consumer.resume(self.place(partition))

    def end(self, partition: int) -> int:
        """As of the latest fetch."""
        return self.consumer.highwater(self.place(partition)) or 0
