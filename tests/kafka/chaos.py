"""Restarts, kills and freezes of brokers and workers under load. The benchmark runs a long one."""

import json
import signal
import threading
import time
from collections import Counter

from kafka import KafkaProducer

from tests.support import counts, tickets, wait_for


class Feeder(threading.Thread):
    """Events, and each one's label a few rounds later."""

    def __init__(self, scene, label_topic, size):
        super().__init__(daemon=True)
        self.scene, self.label_topic, self.size = scene, label_topic, size
        self.labels, self.sent, self.done = {}, [], threading.Event()
        patient = {"delivery_timeout_ms": 600_000, "max_block_ms": 600_000}
        self.producer = KafkaProducer(bootstrap_servers=scene.servers, linger_ms=20, **patient)

    def send(self, topic, record):
        key, value = str(record["id"]).encode(), json.dumps(record).encode()
        self.sent.append((self.producer.send(topic, value, key), topic, value, key))

    def run(self):
        late = []
        while not self.done.wait(0.05):
            events = tickets(self.size, len(self.labels), len(self.labels))
            for event in events:
                self.labels[event["id"]] = event.pop("label")
                self.send(self.scene.topic, event)
            late += [event["id"] for event in events]
            while len(late) > 20 * self.size:
                self.label(late.pop(0))
        for id in late:
            self.label(id)
        self.producer.flush()
        self.producer.close()

    def send_what_failed(self):
        """The client can give up on a batch while leaders move. It may have arrived even so."""
        failed = [record for future, *record in self.sent if future.failed()]
        topics = {topic for topic, _, _ in failed}
        arrived = {(one.topic, one.value) for topic in topics for one in self.scene.read(topic)}
        for topic, value, key in failed:
            if (topic, value) not in arrived:
                self.scene.producer.send(topic, value, key).get()

    def label(self, id):
        self.send(self.label_topic, {"id": id, "label": self.labels[id]})


def weather(cluster, scene, replicas, two_topics, troubles, size=10):
    """Each trouble is a signal, and a broker's number or "worker". Gives what came of it."""
    scene.create(3, replicas=replicas, min_insync_replicas=str(min(replicas, 2)))
    options = ["--label-topic", scene.labels] * two_topics
    if two_topics:
        scene.create(2, scene.labels, replicas, min_insync_replicas=str(min(replicas, 2)))
    workers = [scene.ready(scene.start(*options)) for _ in range(2)]
    feeder = Feeder(scene, scene.labels if two_topics else scene.topic, size)
    feeder.start()
    for name, whom in troubles:
        time.sleep(2)
        if whom == "worker":
            workers[0].send_signal(getattr(signal, name))
            time.sleep(4 * (name == "SIGSTOP"))
            workers[0].send_signal(signal.SIGCONT)
            workers = [workers[1], workers[0] if name == "SIGSTOP" else scene.start(*options)]
        else:
            cluster.signal(whom, name)
            time.sleep(6 if name == "SIGSTOP" else 3)
            cluster.signal(whom, "SIGCONT") if name == "SIGSTOP" else None
            cluster.restart()
        # One that starts while a broker is away says so and exits, for its supervisor to restart.
        workers = [w if w.poll() is None else scene.start(*options) for w in workers]
    feeder.done.set()
    feeder.join()
    feeder.send_what_failed()
    scene.answers(len(feeder.labels))
    expected = Counter(feeder.labels.values())
    wait_for(lambda: counts(*scene.where) == expected, 90)
    for worker in workers:
        scene.stop(worker)
    answers = Counter(answer["id"] for answer in scene.answers(len(feeder.labels)))
    return {
        "events": len(feeder.labels),
        "unanswered": len(feeder.labels.keys() - answers.keys()),
        "answered twice": answers.total() - len(answers),
        "miscounted": sum(abs(n - expected[c]) for c, n in counts(*scene.where).items()),
        "recoveries": sum(worker.log().count("; recovering") for worker in scene.workers),
    }
