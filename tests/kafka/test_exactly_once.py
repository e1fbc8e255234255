"""Whatever happens, each event is learned once and answered once."""

import json
import signal
import sys
import time
from pathlib import Path

import pytest
from kafka import KafkaAdminClient, KafkaProducer, TopicPartition

from tests.support import cli, tickets, wait_for

DYING = [sys.executable, Path(__file__).with_name("dying.py")]
STEPS = ["written", "offsets sent", "committed"]


@pytest.mark.parametrize("kind, first", [("answers", "learned"), ("snapshot", "half written")])
def test_a_kill_at_each_step(scene, kind, first):
    scene.create(2)
    scene.feed()
    for step in [first, *STEPS]:
        worker = scene.start("--model", "mixed", command=[*DYING, "SIGKILL", kind, step])
        assert worker.wait(60) == -signal.SIGKILL, worker.log()
    scene.start()
    scene.verify()


def is_frozen(worker):
    return Path(f"/proc/{worker.pid}/stat").read_text().rpartition(")")[2].split()[0] == "T"


@pytest.mark.parametrize("step", ["learned", "written", "offsets sent"])
def test_a_frozen_worker_that_wakes_is_fenced(scene, step):
    scene.create(2)
    scene.feed()
    zombie = scene.start(command=[*DYING, "SIGSTOP", "answers", step])
    wait_for(lambda: is_frozen(zombie))
    scene.ready(scene.start())
    scene.answers()
    zombie.send_signal(signal.SIGCONT)
    scene.ready(zombie, 2)
    assert "recovering" in zombie.log()
    scene.verify()


def test_scaling_out_and_in_under_load_with_labels_across_rebalances(scene):
    scene.create(6)
    early = tickets(300, 7, 10**6)
    scene.send([event | {"label": None if event["id"] % 2 else "wrong"} for event in early])
    scene.feed()
    first = scene.ready(scene.start("--model", "mixed"))
    others = [scene.start(), scene.start()]
    wait_for(
        lambda: all(
            "reading partitions [0, 1, 2" not in w.log().rpartition("onlinenb: ")[2]
            and "reading" in w.log()
            for w in scene.workers
        )
    )
    scene.send([{"id": event["id"], "label": event["label"]} for event in early[:150]])
    scene.stop(first)
    others[0].kill()
    scene.send([{"id": event["id"], "label": event["label"]} for event in early[150:]])
    scene.verify()


@pytest.mark.parametrize("step", ["written", "offsets sent"])
def test_a_broker_killed_in_the_middle_of_a_commit(scene, own_broker, step):
    scene.create(2)
    scene.feed()
    worker = scene.start(command=[*DYING, "SIGSTOP", "answers", step])
    wait_for(lambda: is_frozen(worker))
    own_broker.kill()
    worker.send_signal(signal.SIGCONT)
    wait_for(lambda: "recovering" in worker.log())
    own_broker.start()
    scene.admin = KafkaAdminClient(bootstrap_servers=scene.address)  # the old one is backing off
    scene.verify()
    assert worker.returncode == 0


def test_deleted_group_offsets_change_nothing(scene):
    scene.create(2)
    scene.send_more(200)
    worker = scene.start()
    scene.answers()
    scene.stop(worker)
    scene.admin.delete_groups([scene.group])
    assert not scene.admin.list_group_offsets(scene.group)[scene.group]
    scene.send_more(200)
    scene.start()
    scene.verify()


def test_a_deleted_state_topic_is_never_a_fresh_model(scene):
    scene.create()
    scene.stop(scene.ready(scene.start()))
    assert (
        "has offsets but no model"
        in cli(*scene.run, "--state-topic", f"{scene.state}2", status=1).err
    )


def test_lost_offsets_stop_the_worker_and_name_the_way_on(scene):
    scene.create()
    scene.send_more(10)
    worker = scene.start()
    scene.answers()
    scene.stop(worker)
    scene.send_more(20)
    scene.admin.delete_records({TopicPartition(scene.topic, 0): 15})
    message = cli(*scene.run, status=1).err
    assert "offsets 10 to 14" in message and "--skip-lost" in message
    scene.events = {id: event for id, event in scene.events.items() if not 10 <= id < 15}
    scene.start("--skip-lost")
    scene.verify()


def test_aborted_input_is_never_seen_and_every_compression_works(scene):
    scene.create()
    for codec in ("gzip", "lz4", "snappy", "zstd"):
        producer = KafkaProducer(
            bootstrap_servers=scene.address,
            compression_type=codec,
            transactional_id=scene.topic + codec,
            retry_backoff_ms=10,
        )
        producer.init_transactions()
        producer.begin_transaction()
        scene.send(tickets(50, 0, len(scene.events)), producer)
        producer.commit_transaction()
        producer.begin_transaction()
        producer.send(scene.topic, b'{"id": -1, "body": "aborted", "label": "bug"}').get()
        producer.abort_transaction()
        producer.close()
    worker = scene.start()
    scene.answers()
    time.sleep(0.5)
    worker.kill()
    scene.verify()


def test_unusable_records_go_to_the_dead_letters_once(scene):
    scene.create(2)
    for value in (b"\xff oops", None, b'{"id": 1, "label": "a"}', b"\1" * 900_000):
        scene.producer.send(scene.topic, value, b"k" if value is None else None, partition=1)
    scene.send_more(20)
    worker = scene.start()
    scene.answers()
    worker.kill()
    scene.ready(scene.start())
    scene.verify()
    letters = [json.loads(record.value) for record in scene.read(scene.dead_letters)]
    assert [letter["place"] for letter in letters] == [f"partition 1, offset {i}" for i in range(4)]
    for letter, cause in zip(
        letters, ["not UTF-8", "tombstone", "key", "only the start"], strict=True
    ):
        assert cause in letter["cause"]
