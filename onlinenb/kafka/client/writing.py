"""Writing records, in transactions if the writer has an id."""

import time
from collections.abc import Iterable
from typing import Any

from kafka import KafkaProducer, OffsetAndMetadata, errors
from kafka.partitioner import murmur2

from onlinenb.kafka.client.cluster import PATIENCE, Cluster, Place, Topic, close_quietly
from onlinenb.kafka.client.errors import translated, within
from onlinenb.kafka.client.reading import Member

NOTE = "onlinenb"  # on the offsets that we commit


def partition_for(key: bytes, partitions: int) -> int:
    """As Java clients choose."""
    return int(murmur2(key) & 0x7FFFFFFF) % partitions


class Writer:
    """Never use one again after an error: an aborted transaction's offsets leak into the next."""

    def __init__(
        self,
        cluster: Cluster,
        transactional_id: str | None = None,
        touched: set[Any] | None = None,
        most_bytes: int = 1 << 20,
    ) -> None:
        self.touched = set() if touched is None else touched  # its transactions' partitions
        self.timeout = cluster.transaction_ms / 1000 if transactional_id else 120.0
        self.transactional = transactional_id is not None
        self.producer = cluster.connect(
            KafkaProducer,
            transactional_id=transactional_id,
            transaction_timeout_ms=cluster.transaction_ms,
            allow_auto_create_topics=False,
            metrics_enabled=False,
            retry_backoff_ms=10,  # a transaction sleeps through all of it
            linger_ms=50,  # `flush` does not wait for it
            batch_size=min(256 << 10, most_bytes - 1024 if most_bytes > 2048 else 0),
            max_request_size=max(most_bytes, 64 << 20 if transactional_id else 0),
            max_block_ms=1000 * PATIENCE,
        )
        self.sent: list[Any] = []
        self.topics: set[str] = set()
        self.began: float | None = None

    def start(self) -> int:
        """Fence any writer before it. Gives its producer's id."""
        with translated("starting transactions"):
            within(self.timeout + PATIENCE, self.producer.init_transactions)
        return int(self.producer._transaction_manager.producer_id_and_epoch.producer_id)

    def write_markers(self, places: Iterable[Place], group: str, commit: bool) -> None:
        """An empty transaction."""
        producer = self.producer

        def write() -> None:
            producer.begin_transaction()
            for place in places:
                producer._transaction_manager.maybe_add_partition_to_transaction(place)
            producer.send_offsets_to_transaction({}, group)
            (producer.commit_transaction if commit else producer.abort_transaction)()

        with translated("ending a transaction again"):
            within(self.timeout, write)

    def begin(self) -> None:
        if self.transactional and self.began is None:
            self.began = time.monotonic()
            self.producer.begin_transaction()

    def send(self, topic: str, partition: int | None, records: Iterable[tuple[Any, Any]]) -> None:
        """Keys and values. With no partition, the key picks it as Java clients do."""
        self.topics.add(topic)
        self.touched.add(Place(topic, partition))
        with translated(f"writing to the topic {topic!r}"):
            self.begin()
            send, now = self.producer.send, int(1000 * time.time())
            self.sent += [send(topic, value, key, None, partition, now) for key, value in records]

    def pass_on(self, topic: Topic, partition: int, records: list[tuple[bytes, Any]]) -> None:
        """Values, each with the key, headers and time of the record that it came from, if any."""
        if not records:
            return
        self.send(topic.name, partition, [])
        send, name, now = self.producer.send, topic.name, int(1000 * time.time())
        before, after = (
            int(topic.settings.get(f"message.timestamp.{side}.max.ms", now)) // 2
            for side in ("before", "after")
        )
        first, last = max(now - before, 0), now + after  # a time that the topic refuses is now
        with translated(f"writing to the topic {name!r}"):
            for value, origin in records:
                if origin is None:
                    self.sent.append(send(name, value, None, None, partition, now))
                    continue
                headers = [(k, v or b"") for k, v in origin.headers] if origin.headers else None
                at = origin.timestamp if first <= origin.timestamp <= last else now
                self.sent.append(send(name, value, origin.key, headers, partition, at))

    def flush(self) -> None:
        """`flush` alone hides failed sends."""
        with translated(f"writing to {', '.join(map(repr, sorted(self.topics)))}"):
            self.producer.flush(self.timeout)
            for future in self.sent:
                if not future.is_done or future.exception:
                    future.get(self.timeout)
        self.sent, self.topics = [], set()

    def commit(self, member: Member, offsets: dict[Place, int]) -> None:
        """The offsets go with the assignment's membership. That is what fences a zombie."""
        self.flush()
        marks = {place: OffsetAndMetadata(offset, NOTE, -1) for place, offset in offsets.items()}
        membership = member.membership
        with translated("committing"):
            self.begin()
            within(
                self.timeout, lambda: self.producer.send_offsets_to_transaction(marks, membership)
            )
            within(self.timeout, self.producer.commit_transaction)
            began, self.began = self.began, None
            # The client can report success for a transaction that the broker had timed out.
            if began is not None and time.monotonic() - began > 0.9 * self.timeout:
                raise errors.KafkaTimeoutError("the transaction may have timed out")

    def close(self) -> None:
        close_quietly(lambda: self.producer.close(1 if self.began is None else 0))
        # `close` gives up, and leaves its thread retrying, if anything is unsent.
        close_quietly(self.producer._sender.force_close)
