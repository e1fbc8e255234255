"""What a group of workers is asked to do, and the topics that this needs."""

from __future__ import annotations

from dataclasses import dataclass

from onlinenb.kafka.client import Cluster
from onlinenb.kafka.state import StateTopic, topic_prefix
from onlinenb.stream.durability.checkpoint import StateError


@dataclass
class Job:
    topic: str
    group: str
    output_topic: str | None = None
    dead_letter_topic: str | None = None
    state_topic: str | None = None
    start: str | None = None
    skip_lost: bool = False


class Topics:
    """Checked, and created where they are ours."""

    def __init__(self, cluster: Cluster, job: Job) -> None:
        self.state = StateTopic(cluster, job.group, job.state_topic)
        self.dead_letters = job.dead_letter_topic or f"{topic_prefix(job.group)}-dead-letters"
        names = [job.topic, self.state.name, self.dead_letters, job.output_topic]
        if len(set(names)) < len(names):
            raise StateError("the input, output, dead-letter and state topics must all differ")
        self.shards = cluster.partitions(job.topic)
        if not self.shards:
            raise StateError(
                f"the input topic {job.topic!r} does not exist; create it, or check --topic"
            )
        if "compact" in cluster.settings(job.topic)["cleanup.policy"]:
            raise StateError(
                f"the input topic {job.topic!r} is compacted, so it cannot be replayed after a "
                "crash; it needs cleanup.policy=delete"
            )
        self.state.prepare(self.shards)
        self.partitions: dict[str, int] = {}
        for name, partitions in ((self.dead_letters, 1), (job.output_topic, self.shards)):
            if name is None:
                continue
            self.partitions[name] = cluster.ensure(name, partitions, {"cleanup.policy": "delete"})
            if "compact" in cluster.settings(name)["cleanup.policy"]:
                raise StateError(
                    f"the topic {name!r} is compacted, and would lose records that we write"
                )
