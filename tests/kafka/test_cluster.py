import contextlib
import os
import signal
import sys
import time
import uuid

from tests.kafka.chaos import weather
from tests.kafka.conftest import need_java
from tests.kafka.support import Cluster, Scene
from tests.support import ROOT


def commit_without_a_leader(cluster, scene, is_killed):
    """The commit succeeds, and the output's broker may never get its marker."""
    scene.create(1, replicas=3)
    scene.create(1, scene.output, 1)
    scene.feed()
    dying = [sys.executable, ROOT / "tests/kafka/dying.py", "SIGSTOP", "answers", "offsets sent"]
    worker = scene.start(command=dying, env={"ONLINENB_KAFKA_SESSION_TIMEOUT_MS": "8000"})
    os.waitpid(worker.pid, os.WUNTRACED)
    scene.feeding.set()
    (topic,) = scene.admin.describe_topics([scene.output])
    cluster.signal(topic["partitions"][0]["leader_id"], "SIGTERM")
    worker.send_signal(signal.SIGCONT)
    time.sleep(2)
    worker.kill() if is_killed else None
    cluster.restart()
    scene.start() if is_killed else None
    scene.verify()
    print(*[one.log() for one in scene.workers])


def test_exactly_once_on_three_brokers(tmp_path):
    """One test, since the cluster is slow to start."""
    need_java()
    cluster = Cluster(tmp_path / "cluster")
    runs = [
        (3, True, [("SIGKILL", 1), ("SIGKILL", "worker"), ("SIGSTOP", 2)]),
        (1, False, [("SIGTERM", 2), ("SIGSTOP", "worker"), ("SIGTERM", 3)]),
    ]
    try:
        for replicas, two_topics, troubles in runs:
            with contextlib.closing(Scene(cluster.address, uuid.uuid4().hex, tmp_path)) as scene:
                result = weather(cluster, scene, replicas, two_topics, troubles)
                faults = [result[name] for name in ("unanswered", "answered twice", "miscounted")]
                assert result["events"] > 1000 and faults == [0, 0, 0]
                for topic in scene.admin.describe_topics([scene.state, scene.output]):
                    assert {len(p["replica_nodes"]) for p in topic["partitions"]} == {replicas}
        for is_killed in (False, True):
            with contextlib.closing(Scene(cluster.address, uuid.uuid4().hex, tmp_path)) as scene:
                commit_without_a_leader(cluster, scene, is_killed)
    except BaseException:
        for log in sorted(tmp_path.glob("worker*.log")):
            print(log.name, log.read_text()[-2000:])
        raise
    finally:
        cluster.stop()
