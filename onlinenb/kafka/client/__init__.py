"""kafka-python behind a few small classes, with its traps disarmed."""

from onlinenb.kafka.client.cluster import Cluster, Place, Topic
from onlinenb.kafka.client.errors import Interrupted, OffsetsLost
from onlinenb.kafka.client.reading import Member, Reader, Record
from onlinenb.kafka.client.transactions import Transactions
from onlinenb.kafka.client.writing import Writer, partition_for

__all__ = [
    "Cluster",
    "Interrupted",
    "Member",
    "OffsetsLost",
    "Place",
    "Reader",
    "Record",
    "Topic",
    "Transactions",
    "Writer",
    "partition_for",
]
