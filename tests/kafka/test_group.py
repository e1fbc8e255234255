import json
import re
import shlex
import socket
import ssl
import subprocess
import time
from collections import Counter

import msgspec
import numpy as np
import pytest
import yaml
from river import datasets

import onlinenb
from tests.core.test_label_order import by_label, shuffled_score, split
from tests.kafka.support import PASSWORD, QUICK, free_port
from tests.report.test_monitoring import scrape
from tests.support import (
    COMMAND,
    ROOT,
    cli,
    counts,
    parsed,
    summary,
    tickets,
    wait_for,
    write_table,
)

LETTERS = str.maketrans("0123456789", "abcdefghij")


def test_one_partition_answers_as_replay_does_and_keeps_the_keys(scene, table):
    cli("publish", table, "--kafka", scene.address, "--topic", scene.topic, "--partitions", 1)
    worker = scene.start("--metrics-port", 0)
    records = scene.read(scene.output, 300)
    assert [json.loads(r.value) for r in records] == parsed(
        cli("replay", table, "--predictions", "-").out
    )
    assert [r.key for r in records] == [b"%d" % i for i in range(1, 301)]
    wait_for(lambda: scrape(re.search(r"http\S+", worker.log())[0]).get("consumer_lag") == 0)
    assert sum(counts(*scene.where).values()) == 300


def test_without_an_output_topic_predictions_go_to_stdout_and_latest_skips_the_past(scene):
    scene.create(2)
    scene.send_more(10)
    worker = scene.ready(scene.start("--start", "latest", output=False, env={}))
    scene.send_more(10)
    wait_for(lambda: worker.out().count("\n") == 10)
    assert sorted(line["id"] for line in parsed(worker.out())) == list(range(10, 20))


def test_each_worker_comes_to_know_what_the_other_learned(scene):
    scene.create(2)
    workers = [scene.start(), scene.start()]
    wait_for(lambda: all(re.search(r"partitions \[\d\] .*\n$", worker.log()) for worker in workers))
    for event in tickets(200):
        scene.producer.send(scene.topic, json.dumps(event).encode(), partition=0)
    asked = 0

    def knows():
        nonlocal asked
        scene.producer.send(scene.topic, b'{"body": "refund my card"}', partition=1).get()
        asked += 1
        records = scene.read(scene.output, 200 + asked)
        return (
            json.loads([r for r in records if r.partition == 1][-1].value)["prediction"]
            == "billing"
        )

    assert wait_for(knows)


def test_eight_partitions_are_about_as_accurate_as_one(scene, tmp_path):
    rows = [[*x.values(), y] for x, y in datasets.Bananas()]
    path = write_table(
        tmp_path / "bananas.csv",
        "xyc",
        [rows[i] for i in np.random.default_rng(0).permutation(len(rows))],
    )
    cli("publish", path, "--kafka", scene.address, "--topic", scene.topic, "--partitions", 8)
    scene.start(env={})
    right = [answer["prediction"] == answer["label"] for answer in scene.answers(len(rows))]
    assert np.mean(right) > summary(path)["accuracy"] - 0.02


def test_sorted_labels_harm_neither_the_answers_nor_the_export(scene, tmp_path):
    rows, X, y = split("segment")
    scene.create(4)
    scene.send([x | {"id": i, "label": label} for i, (x, label) in enumerate(by_label(rows))])
    worker = scene.start()
    scene.answers()
    scene.send([x | {"id": f"q{i}"} for i, x in enumerate(X)])
    answers = {answer["id"]: answer["prediction"] for answer in scene.answers()}
    scene.stop(worker)
    cli("merge", *scene.where, "--output", tmp_path / "model")
    right = [answers[f"q{i}"] == label for i, label in enumerate(y)]
    scores = np.mean(right), onlinenb.load(tmp_path / "model").score(X, y)
    assert min(scores) > shuffled_score("segment") - 0.03, scores


def test_an_init_model_counts_once_and_serves_every_partition(scene, table, tmp_path):
    cli("replay", table, "--save", tmp_path / "model")
    scene.create(4)
    for _ in range(2):
        scene.send(
            [
                e | {"body": "refund my card", "label": "billing"}
                for e in tickets(8, 0, len(scene.events))
            ]
        )
        worker = scene.start("--init", tmp_path / "model")
        assert all(answer["proba"]["billing"] > 0.5 for answer in scene.answers())
        scene.stop(worker)
    assert sum(counts(*scene.where).values()) == 316
    assert (
        "--model adaptive, not --model mixed" in cli(*scene.run, "--model", "mixed", status=1).err
    )


def test_a_50_mb_model_is_stored_and_restored(scene, tmp_path):
    rng = np.random.default_rng(0)
    events = [
        {"words": [rng.bytes(24).hex() for _ in range(1000)], "label": i % 4} for i in range(700)
    ]
    cli("run", "--model", "multinomial", "--state", tmp_path / "state", stdin=events)
    cli("merge", tmp_path / "state", "--output", tmp_path / "model")
    assert (tmp_path / "model").stat().st_size > 50e6
    scene.create()
    scene.stop(scene.ready(scene.start("--init", tmp_path / "model", env={})))
    scene.send([{"id": 1, "words": events[2]["words"]}])
    scene.start(env={})
    assert scene.answers()[0]["prediction"] == "2"


def test_the_state_topic_has_a_bounded_set_of_live_keys(scene):
    scene.create()
    for _ in range(3):
        scene.send_more(4000)
        worker = scene.start("--remember", 1500)
        scene.answers()
        scene.stop(worker)
    latest = {record.key: record.value for record in scene.read(scene.state)}
    live = [key for key, value in latest.items() if value is not None]
    assert len(live) <= 6 < len(latest)


def test_more_partitions_are_announced(scene):
    scene.create(1)
    scene.stop(scene.ready(scene.start()))
    scene.admin.create_partitions({scene.topic: 3})
    wait_for(lambda: len(scene.admin.describe_topics([scene.topic])[0]["partitions"]) == 3)
    assert "from 1 to 3 partitions" in scene.ready(scene.start()).log()


def test_wrong_topics_are_refused(scene):
    assert "does not exist" in cli(*scene.run, status=1).err
    assert "has no model" in cli("inspect", *scene.where, status=1).err
    scene.create(topic=scene.output, cleanup_policy="compact")
    scene.create()
    scene.create(topic="plain" + scene.state)
    assert (
        "must be compact" in cli(*scene.run, "--state-topic", "plain" + scene.state, status=1).err
    )
    assert "compacted" in cli(*scene.run, "--output-topic", scene.output, status=1).err


def test_an_unreachable_broker_is_named_within_seconds():
    began, address = time.monotonic(), f"127.0.0.1:{free_port()}"
    assert (
        f"cannot reach Kafka at {address}"
        in cli("inspect", "--kafka", address, "--group", "g", status=1).err
    )
    assert time.monotonic() - began < 30


def test_logging_in_over_tls(scene, own_broker, tmp_path):
    scene.create()
    scene.send_more(20)
    (tmp_path / "client").write_text(
        "# A comment\nsecurity.protocol=SASL_SSL\n"
        f"ssl.ca.location={own_broker.certificate}\nsasl.username=worker\n"
    )
    secure = [
        "--kafka",
        f"127.0.0.1:{own_broker.secure_port}",
        "--kafka-config",
        tmp_path / "client",
    ]
    trust = ssl.create_default_context(cafile=own_broker.certificate)
    with socket.create_connection(("127.0.0.1", own_broker.secure_port)) as plain:
        trust.wrap_socket(plain, server_hostname="127.0.0.1").close()  # a JVM's first is slow
    login = {"ONLINENB_KAFKA_SASL_PASSWORD": PASSWORD}
    for env, cause in [
        ({"ONLINENB_KAFKA_SASL_PASSWORD": "wrong-horse"}, "login was refused"),
        (login | {"ONLINENB_KAFKA_SASL_USERNAME": "guest"}, "lacks permission"),
        ({"ONLINENB_KAFKA_SASL_PASWORD": PASSWORD}, "did you mean sasl_password"),
    ]:
        message = cli(*scene.run, *secure, env=env, status=1).err
        assert cause in message and "horse" not in message
    worker = scene.start(*secure, env=QUICK | login)
    scene.verify()
    assert PASSWORD not in worker.log()


def test_the_compose_files_commands(scene, tmp_path):
    """Only addresses and names are changed. The data file is made as the image makes it."""
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    making = re.search(
        r"RUN (python scripts/sample_data.py) (\S+)", (ROOT / "Dockerfile").read_text()
    )
    subprocess.run(
        [COMMAND[0], *shlex.split(making[1])[1:], tmp_path / "data.csv"], cwd=ROOT, check=True
    )
    names = {
        "broker:19092": scene.address,
        "events": scene.topic,
        "labels": scene.labels,
        "predictions": scene.output,
        "demo": scene.group,
    }
    names |= {making[2]: str(tmp_path / "data.csv"), "9100": "0", "0.0.0.0": "127.0.0.1"}
    publisher, worker = (
        [names.get(w, w) for w in shlex.split(services[s]["command"])]
        for s in ("publisher", "worker")
    )
    scene.workers.append(subprocess.Popen([*COMMAND, *publisher]))
    wait_for(lambda: scene.labels in scene.admin.list_topics())
    scene.workers += [subprocess.Popen([*COMMAND, *worker]) for _ in range(2)]
    ids = [answer["id"] for answer in scene.answers(300)]
    assert len(set(ids)) == len(ids) and all(process.poll() is None for process in scene.workers)
    assert sum(counts(*scene.where).values()) > 250


@pytest.mark.parametrize("version, topic, partitions", [("1", "stored", 1), ("2", "stored-2", 2)])
def test_every_format_keeps_opening(scene, own_broker, version, topic, partitions):
    """The records of a group that had answered 40 tickets, the first of them without its label.

    Format 2 knows that the input here is not the topic that it read, so it starts at its beginning.
    """
    records = msgspec.msgpack.decode((ROOT / f"tests/stored/{version}/state-topic").read_bytes())
    scene.topic = scene.run[-1] = topic
    scene.create(partitions)
    scene.create(max(record[0] for record in records) + 1, scene.state, cleanup_policy="compact")
    for partition, key, value in records:
        scene.producer.send(scene.state, value, key, partition=partition)
    scene.send(tickets(40) if version == "1" else [])
    scene.send([{"id": 0, "label": "late"}, {"id": 40, "body": "refund my card"}])
    worker = scene.start(*["--skip-lost"] * (version == "2"))
    assert [(answer["id"], answer["prediction"]) for answer in scene.answers(1)] == [
        (40, "billing")
    ]
    wait_for(lambda: "late" in counts(*scene.where))
    scene.stop(worker)
    learned = counts(*scene.where)
    assert (sum(learned.values()), learned["late"]) == (40, 1)


def test_shards_share_the_budget_and_a_restart_may_change_the_bounds(scene):
    scene.create(4)
    events = tickets(2000)
    for event in events:
        event["body"] += "".join(f" w{event['id']}x{k}".translate(LETTERS) for k in range(40))
    scene.send(events)
    worker = scene.start("--model", "mixed", "--model-mb", 4)
    scene.answers()
    scene.stop(worker)
    assert "to keep to --model-mb" in worker.log()
    assert 10_000 < scene.model()._engine.schema.load < (4 << 20) / 80
    scene.stop(scene.ready(scene.start("--max-values", 100, "--ignore", "age")))
    described = json.loads(cli("inspect", *scene.where, "--json").out)
    assert described["values"] <= 100 and described["features"]["age"] == "ignored"
    assert sum(described["classes"].values()) == 2000


def test_garbage_labels_in_two_workers_stop_neither_a_takeover_nor_an_export(scene):
    scene.create(2)
    first, second = (scene.start("--model", "mixed") for _ in range(2))
    wait_for(lambda: all(re.search(r"partitions \[\d\] ", w.log()) for w in (first, second)))
    events = tickets(3000)
    for event in events[::5] + events[1::5]:
        event["label"] = f"junk{event['id']}"
    scene.send(events)
    scene.answers()
    scene.stop(second)
    scene.send_more(100)
    scene.answers()
    scene.stop(first)
    real = Counter(e["label"] for e in scene.events.values() if "junk" not in e["label"])
    assert real.items() <= counts(*scene.where).items() and not scene.read(scene.dead_letters)
