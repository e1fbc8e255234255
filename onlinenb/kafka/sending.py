"""A topic as the sink of `publish`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from onlinenb.kafka.client import Cluster, Writer
from onlinenb.stream.loop import Sink
from onlinenb.stream.outcome import Outcome


@contextlib.contextmanager
def sending(cluster: Cluster, topic: str, partitions: int | None) -> Iterator[Sink]:
    with contextlib.closing(cluster):
        cluster.ensure(topic, partitions, {})
    with contextlib.closing(Writer(cluster)) as writer:

        def send(outcome: Outcome) -> None:
            if outcome.predictions:
                writer.send(topic, None, zip(outcome.keys, outcome.predictions, strict=True))
                writer.flush()  # the producer's buffer has no bound of its own

        yield send
