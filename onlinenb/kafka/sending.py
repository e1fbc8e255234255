"""A topic as the sink of `publish`."""

import contextlib
from collections.abc import Iterator
from typing import Any

from onlinenb.kafka.client import Cluster, Writer
from onlinenb.stream.loop import Sink
from onlinenb.stream.outcome import Outcome


@contextlib.contextmanager
def sending(
    cluster: Cluster, topic: str, label_topic: str | None, partitions: int | None
) -> Iterator[Sink]:
    with contextlib.closing(cluster):
        most = min(
            cluster.ensure(name, partitions, {}, {}).most_bytes
            for name in filter(None, [topic, label_topic])
        )
    with contextlib.closing(Writer(cluster, most_bytes=most)) as writer:

        def send(outcome: Outcome) -> None:
            events: list[Any] = outcome.predictions
            writer.send(topic, None, [(key, event) for key, event, _ in events])
            if label_topic:
                writer.send(label_topic, None, [(key, label) for key, _, label in events if label])
            writer.flush()  # the producer's buffer has no bound of its own

        yield send
