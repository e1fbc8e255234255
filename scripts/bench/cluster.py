"""Exactly once on three brokers, through rolling restarts, kills and freezes under load."""

import contextlib
import logging
import runpy
import sys
import uuid
from pathlib import Path

from bench.harness import table

TROUBLES = [
    (name, whom) for name in ("SIGTERM", "SIGKILL", "SIGSTOP") for whom in (1, 2, 3, "worker")
]


def rows(options):
    sys.path.append(str(Path(__file__).parents[2]))  # the tests have a short version of this
    support, chaos = (runpy.run_module(f"tests.kafka.{name}") for name in ("support", "chaos"))
    logging.getLogger("kafka").addHandler(logging.NullHandler())
    cluster = support["Cluster"](options.folder / "cluster")
    try:
        for replicas, two_topics in [(3, False), (3, True), (1, False), (1, True)]:
            scene = support["Scene"](cluster.address, uuid.uuid4().hex, options.folder)
            with contextlib.closing(scene):
                result = chaos["weather"](cluster, scene, replicas, two_topics, TROUBLES, 40)
            yield f"{replicas}, {1 + two_topics}", *[f"{count:,.0f}" for count in result.values()]
    finally:
        cluster.stop()


def run(options):
    header = ["Replicas, topics", "Events", "Unanswered", "Answered twice", "Miscounted"]
    title = "Three brokers and two workers, each stopped, killed and frozen"
    table(title, [*header, "Recoveries"], rows(options))
