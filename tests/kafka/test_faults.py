"""What real clusters do to a worker."""

import json
import os
import re
import signal
import time

from kafka import TopicPartition
from kafka.partitioner import murmur2

from onlinenb.kafka.config import read_config
from tests.kafka.support import QUICK
from tests.report.test_monitoring import scrape
from tests.support import cli, counts, tickets, wait_for


def test_a_topic_that_was_made_again_is_refused_by_its_id(scene):
    scene.create()
    scene.send_more(100)
    worker = scene.start()
    scene.answers()
    scene.stop(worker)
    scene.admin.delete_topics([scene.topic])
    wait_for(lambda: scene.topic not in scene.admin.list_topics())
    scene.create()
    cli(
        "publish", "-", "--kafka", scene.address, "--topic", scene.topic, stdin=tickets(150, 1, 100)
    )
    assert "is another topic" in cli(*scene.run, status=1, env=QUICK).err
    scene.start("--skip-lost")
    assert len(scene.answers(250)) == 250 == sum(counts(*scene.where).values())


def test_outputs_go_by_key_with_the_inputs_headers_and_time(scene):
    scene.create(2)
    scene.create(3, scene.output)
    then = int(1000 * time.time()) - 60_000
    for event in [*tickets(60), "not an event"]:
        key, value = str(len(scene.events)).encode(), json.dumps(event).encode()
        scene.events[key] = scene.producer.send(
            scene.topic, value, key, [("trace", key)], None, then
        )
    scene.start()
    records = scene.read(scene.output, 60)
    assert all(r.partition == (murmur2(r.key) & 0x7FFFFFFF) % 3 for r in records)
    for record in [*records, *scene.read(scene.dead_letters, 1)]:
        assert (record.headers, record.timestamp) == ([("trace", record.key)], then)


def test_what_is_too_large_for_its_topic_is_trimmed_and_the_stream_goes_on(scene):
    scene.create()
    scene.create(1, scene.output, max_message_bytes="3000")
    scene.create(1, scene.dead_letters, max_message_bytes="100000")
    scene.send([{"id": i, "x": i, "label": f"class {i % 150}"} for i in range(400)])
    scene.producer.send(scene.topic, os.urandom(90_000))
    scene.send([{"id": "x" * 5000, "x": 1}, {"id": "last", "x": 1}])
    scene.start()
    last = scene.answers(401)[-1]
    assert (last["id"], last["trimmed"], len(last["proba"])) == ("last", True, 5)
    binary, large = (json.loads(record.value) for record in scene.read(scene.dead_letters, 2))
    assert "only the start" in binary["cause"] and "too large" in large["cause"]


def test_a_snapshot_under_a_quota_takes_many_transactions(scene, own_broker, tmp_path):
    words = [
        {"words": [os.urandom(8).hex() for _ in range(900)], "label": i % 2} for i in range(150)
    ]
    cli("run", "--state", tmp_path / "big", "--model", "mixed", stdin=words)
    scene.create()
    scene.send_more(20)
    own_broker.set_quota("onlinenb", 131072)
    try:
        worker = scene.start("--init", tmp_path / "big")
        assert len(scene.answers()) == 20
    finally:
        own_broker.set_quota("onlinenb", None)
    scene.stop(worker)
    written = len(scene.read(scene.state))
    scene.stop(scene.ready(scene.start()))
    models = [r for r in scene.read(scene.state)[written:] if b"model" in r.key]
    assert not models and sum(counts(*scene.where).values()) == 170


def test_a_frozen_broker_is_told_of_within_30_seconds(scene, own_broker):
    scene.create()
    scene.send_more(10)
    worker = scene.start("--metrics-port", 0)
    scene.answers()
    url, before = re.search(r"http\S+", worker.log())[0], worker.log()
    own_broker.signal(signal.SIGSTOP)
    try:
        wait_for(lambda: re.search("no progress|recovering", worker.log()[len(before) :]), 30)
        metrics = scrape(url)
    finally:
        own_broker.signal(signal.SIGCONT)
    assert time.time() - metrics["last_commit_timestamp_seconds"] > 9
    assert metrics["checkpoint_age_seconds"] > 9 and "recoveries_total" in metrics
    scene.send_more(10)
    scene.verify()


def test_labels_that_find_no_event_get_a_notice(scene):
    scene.create()
    scene.send([{"id": i, "label": "a"} for i in range(20)] + [{"id": "e", "x": 1}])
    worker = scene.start()
    scene.answers(1)
    scene.stop(worker)
    assert "20 labels have found no event yet" in worker.log() and "--start" in worker.log()


def test_settings_that_can_never_work_end_with_their_cause(scene):
    scene.create()
    long = {"ONLINENB_KAFKA_TRANSACTION_TIMEOUT_MS": "1000000"}
    assert "transaction.max.timeout.ms" in cli(*scene.run, env=long, status=1).err
    scene.create(1, f"{scene.group}_b.onlinenb-state", cleanup_policy="compact")
    error = cli(*scene.run, "--group", f"{scene.group}.b", status=1).err
    assert "collides" in error and "Request" not in error


def test_an_export_after_retention_gives_the_snapshot_and_its_age(scene):
    scene.create()
    worker = scene.ready(scene.start())
    scene.send_more(30)
    scene.answers()
    worker.kill()
    scene.admin.delete_records({TopicPartition(scene.topic, 0): 30})
    done = cli("inspect", *scene.where, "--json")
    assert sum(json.loads(done.out)["classes"].values()) == 30 or re.search(r"\d s old", done.err)
    assert "--skip-lost" not in done.err


def test_the_variables_of_a_kubernetes_service_are_passed_over():
    links = {
        "SERVICE_HOST": "10.0.0.1",
        "PORT": "tcp://10.0.0.1:9092",
        "PORT_9092_TCP_PORT": "9092",
    }
    links |= {"BOOTSTRAP_SERVICE_PORT_TCP_CLIENTS": "9092", "SESSION_TIMEOUT_MS": "3000"}
    environment = {f"ONLINENB_KAFKA_{name}": value for name, value in links.items()}
    assert read_config(None, environment) == {"session_timeout_ms": 3000}
