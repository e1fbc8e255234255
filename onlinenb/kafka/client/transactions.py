"""Replacing a transactional writer after a failure."""

from __future__ import annotations

import contextlib
import uuid

from kafka import TopicPartition, errors

from onlinenb.kafka.client.cluster import PATIENCE, Cluster
from onlinenb.kafka.client.errors import translated, within
from onlinenb.kafka.client.writing import Writer


class TransactionalWriters:
    """Writers with one id, so that each fences the last and aborts what it left open.

    A Kafka 4 broker that ends a transaction while its partitions have no leader, as when a lone
    broker restarts after a kill, never writes the markers (KAFKA-20734). Readers then hang, and
    our next commit would take in the aborted records. So the new writer first writes those
    markers again, with an empty transaction over the same partitions that ends the same way.
    """

    def __init__(self, cluster: Cluster, group: str) -> None:
        self.cluster, self.group, self.id = cluster, group, f"{group}.{uuid.uuid4().hex}"
        self.touched: set[tuple[str, int]] = set()
        self.committed: bool | None = None  # kept until the markers are written, if that fails too

    def writer(self) -> Writer:
        if self.touched and self.committed is None:
            self.committed = self.last_state() in ("PrepareCommit", "CompleteCommit")
        sizes = {topic: self.cluster.partitions(topic) for topic in {t for t, _ in self.touched}}
        self.touched = {(topic, number) for topic, number in self.touched if number < sizes[topic]}
        writer = Writer(self.cluster, self.id, self.touched)
        try:
            with translated("starting transactions"):
                writer.producer.init_transactions()
                if self.touched:
                    within(writer.timeout, lambda: self.write_markers(writer))
        except BaseException:
            writer.close()
            raise
        self.committed = None
        return writer

    def last_state(self) -> object:
        admin = self.cluster.admin
        with translated("recovering"), contextlib.suppress(errors.TransactionalIdNotFoundError):
            return within(PATIENCE, lambda: admin.describe_transactions([self.id]))[self.id].state
        return None  # expired, after a week of idling

    def write_markers(self, writer: Writer) -> None:
        producer = writer.producer
        producer.begin_transaction()
        for place in self.touched:
            producer._transaction_manager.maybe_add_partition_to_transaction(TopicPartition(*place))
        producer.send_offsets_to_transaction({}, self.group)
        (producer.commit_transaction if self.committed else producer.abort_transaction)()
