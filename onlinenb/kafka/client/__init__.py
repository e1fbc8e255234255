"""kafka-python behind a few small classes, with its traps disarmed."""

from onlinenb.kafka.client.cluster import Cluster
from onlinenb.kafka.client.errors import Interrupted, OffsetsLost
from onlinenb.kafka.client.reading import Member, Reader, Record
from onlinenb.kafka.client.transactions import TransactionalWriters
from onlinenb.kafka.client.writing import Writer

__all__ = [
    "Cluster",
    "Interrupted",
    "Member",
    "OffsetsLost",
    "Reader",
    "Record",
    "TransactionalWriters",
    "Writer",
]
