"""What a group of workers is asked to do, and the topics that this needs."""

from collections.abc import Callable
from dataclasses import dataclass

from onlinenb.kafka.client import Cluster, Topic
from onlinenb.kafka.registry import Registry
from onlinenb.kafka.state import StateTopic, topic_prefix
from onlinenb.stream.durability.checkpoint import StateError

FRAMING = 128 << 10  # bytes that the intake topic takes beyond the inputs' limit


@dataclass
class Job:
    topics: list[str]
    group: str
    label_topics: list[str]
    output_topic: str | None = None
    dead_letter_topic: str | None = None
    state_topic: str | None = None
    start: str | None = None
    skip_lost: bool = False
    registry: Registry | None = None
    is_plain: bool = True
    """Whether a record's value alone is the event."""


class Topics:
    """Checked, and created where they are ours.

    The `log` is what shards learn from and replay. It is the input if that is one plain topic.
    Otherwise it is a topic of ours, to which an `Intake` forwards the `inputs`.
    """

    def __init__(self, cluster: Cluster, job: Job, warn: Callable[[str], None]) -> None:
        prefix, inputs = topic_prefix(job.group), [*job.topics, *job.label_topics]
        self.state = StateTopic(cluster, job.group, job.state_topic)
        dead_letters, intake = job.dead_letter_topic or f"{prefix}-dead-letters", f"{prefix}-intake"
        names = [*inputs, self.state.name, dead_letters, intake, job.output_topic]
        if len(set(names)) < len(names):
            raise StateError("the input, output, dead-letter and state topics must all differ")
        self.inputs = {name: existing(cluster, name) for name in inputs}
        first = self.inputs[job.topics[0]]
        self.is_direct = job.is_plain and len(inputs) == 1 and not first.is_compacted
        self.is_direct = self.is_direct and not cluster.partitions(intake)
        self.log = first
        if not self.is_direct:
            most = max(topic.most_bytes for topic in self.inputs.values()) + FRAMING
            wanted = {"retention.ms": "-1", "retention.bytes": "-1", "max.message.bytes": str(most)}
            shards = max(self.inputs[name].partitions for name in job.topics)
            self.log = uncompacted(cluster, intake, shards, first, wanted)
        self.shards = self.log.partitions
        self.state.prepare(self.shards, first, warn)
        self.dead_letters = uncompacted(cluster, dead_letters, 1, first, {})
        self.output: Topic | None = None
        if job.output_topic:
            self.output = uncompacted(cluster, job.output_topic, self.shards, first, {})

    def written(self) -> list[Topic]:
        others = [self.output, None if self.is_direct else self.log]
        return [self.state.topic, self.dead_letters, *filter(None, others)]


def existing(cluster: Cluster, name: str) -> Topic:
    if not cluster.partitions(name):
        raise StateError(f"the input topic {name!r} does not exist; create it, or check --topic")
    return cluster.topic(name)


def uncompacted(
    cluster: Cluster, name: str, partitions: int, like: Topic, wanted: dict[str, str]
) -> Topic:
    topic = cluster.ensure(name, partitions, {"cleanup.policy": "delete"}, wanted, like)
    if topic.is_compacted:
        raise StateError(f"the topic {name!r} is compacted, and would lose records that we write")
    return topic
