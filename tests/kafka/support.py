"""A real broker, real workers, and an independent client that checks on them."""

import contextlib
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import threading
import time
import zlib
from collections import Counter

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaError

import onlinenb
from tests.support import COMMAND, ROOT, cli, tickets, wait_for

QUICK = {
    "ONLINENB_KAFKA_SESSION_TIMEOUT_MS": "2000",
    "ONLINENB_KAFKA_TRANSACTION_TIMEOUT_MS": "3000",
}
SECURITY = "org.apache.kafka.common.security"
PASSWORD = "correct-horse-battery"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Broker:
    def __init__(self, folder):
        self.port, self.secure_port, self.certificate = free_port(), free_port(), folder / "ca.pem"
        self.address, self.folder = f"127.0.0.1:{self.port}", folder
        store = ["-keystore", folder / "keys.p12", "-storepass", "for-tests", "-alias", "broker"]
        subject = ["-keyalg", "EC", "-dname", "CN=broker", "-ext", "san=ip:127.0.0.1"]
        for action in (
            ["-genkeypair", *subject],
            ["-exportcert", "-rfc", "-file", self.certificate],
        ):
            subprocess.run(["keytool", *action, *store], check=True, capture_output=True)
        login = f"{SECURITY}.plain.PlainLoginModule required"
        users = f'user_worker="{PASSWORD}" user_guest="{PASSWORD}"'
        settings = [
            "sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512,OAUTHBEARER",
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config="
            f"{SECURITY}.scram.ScramLoginModule required;",
            f"listener.name.sasl_ssl.oauthbearer.sasl.jaas.config={SECURITY}.oauthbearer."
            'OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";',
            f"listener.name.sasl_ssl.plain.sasl.jaas.config={login} {users};",
            f"ssl.keystore.location={folder / 'keys.p12'}",
            "ssl.keystore.password=for-tests",
            "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users=User:ANONYMOUS;User:worker",
        ]
        self.command = [
            sys.executable,
            ROOT / "scripts" / "broker",
            f"--port={self.port}",
            f"--data={folder}",
        ]
        self.command += [
            f"--listener=SASL_SSL:{self.secure_port}",
            *[f"--set={s}" for s in settings],
        ]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.PIPE)
        assert self.process.stdout.readline(), "the broker did not start"
        probe = KafkaProducer(bootstrap_servers=self.address, transactional_id="probe")
        probe.init_transactions()
        probe.close()

    def signal(self, number):
        os.kill(int((self.folder / "pid").read_text()), number)

    def set_quota(self, client, rate):
        """In bytes a second, or None. kafka-python has no call for it."""
        script = runpy.run_path(str(ROOT / "scripts" / "broker"))
        path = script["jars"](f"kafka-{script['VERSION']}", script["ARTIFACTS"])
        command = ["java", "-cp", path, "kafka.admin.ConfigCommand", "--alter", "--client", client]
        command += (
            ["--add-config", f"producer_byte_rate={rate}"]
            if rate
            else ["--delete-config", "producer_byte_rate"]
        )
        subprocess.run(
            [*command, "--bootstrap-server", self.address], check=True, capture_output=True
        )

    def kill(self):
        self.signal(signal.SIGKILL)
        self.process.communicate()

    def stop(self):
        self.process.terminate()
        self.process.communicate()


class Cluster:
    """Three brokers, each of which can be stopped, killed or frozen."""

    def __init__(self, folder):
        command = [sys.executable, ROOT / "scripts" / "broker", "--brokers=3", "--port=0"]
        self.folder = folder
        self.process = subprocess.Popen([*command, f"--data={folder}"], stdout=subprocess.PIPE)
        self.address = self.process.stdout.readline().decode().strip()
        assert self.address, "the cluster did not start"
        self.wait_until_whole()
        probe = KafkaProducer(bootstrap_servers=self.address.split(","), transactional_id="probe")
        probe.init_transactions()
        probe.close()

    def signal(self, broker, name):
        pid = int((self.folder / str(broker) / "pid").read_text())
        os.kill(pid, getattr(signal, name))
        if name in ("SIGTERM", "SIGKILL"):
            wait_for(lambda: not os.path.exists(f"/proc/{pid}"), 90)

    def restart(self):
        self.process.send_signal(signal.SIGUSR1)
        time.sleep(1)
        self.wait_until_whole()

    def wait_until_whole(self):
        def is_whole():
            with contextlib.suppress(KafkaError):
                servers = self.address.split(",")
                with contextlib.closing(KafkaAdminClient(bootstrap_servers=servers)) as admin:
                    partitions = [
                        p for topic in admin.describe_topics() for p in topic["partitions"]
                    ]
                    return len(admin.describe_cluster()["brokers"]) == 3 and all(
                        p["leader_id"] > 0 and len(p["isr_nodes"]) == len(p["replica_nodes"])
                        for p in partitions
                    )

        wait_for(lambda: time.sleep(0.3) or is_whole(), 120)

    def stop(self):
        self.process.terminate()
        self.process.communicate()


class Scene:
    def __init__(self, address, name, folder):
        self.address, self.servers, self.folder = address, address.split(","), folder
        self.topic, self.output, self.group = f"in-{name}", f"out-{name}", f"group-{name}"
        self.state, self.dead_letters = (
            f"{self.group}.onlinenb-{kind}" for kind in ("state", "dead-letters")
        )
        self.labels, self.intake = f"labels-{name}", f"{self.group}.onlinenb-intake"
        self.where = ["--kafka", address, "--group", self.group]
        self.run = ["run", *self.where, "--topic", self.topic]
        self.admin = KafkaAdminClient(bootstrap_servers=self.servers)
        self.producer = KafkaProducer(bootstrap_servers=self.servers, linger_ms=5)
        self.workers, self.events, self.partitions = [], {}, 0
        self.feeding = threading.Event()

    def create(self, partitions=1, topic=None, replicas=-1, **configs):
        self.partitions = partitions if topic is None else self.partitions
        options = {
            "num_partitions": partitions,
            "replication_factor": replicas,
            "configs": {k.replace("_", "."): v for k, v in configs.items()},
        }
        self.admin.create_topics({topic or self.topic: options}, wait_for_metadata=True)

    def send(self, records, producer=None):
        producer = producer or self.producer
        for record in records:
            self.events[record["id"]] = self.events.get(record["id"], {}) | record
            key = str(record["id"]).encode()
            producer.send(
                self.topic,
                json.dumps(record).encode(),
                key,
                partition=zlib.crc32(key) % self.partitions,
            )
        producer.flush()

    def send_more(self, count):
        self.send(tickets(count, len(self.events), len(self.events)))

    def feed(self):
        """Keep sending, until `verify`."""

        def send():
            while not self.feeding.wait(0.03):
                self.send_more(15)

        self.feeder = threading.Thread(target=send, daemon=True)
        self.feeder.start()

    def start(self, *options, command=COMMAND, env=QUICK, output=True):
        log = self.folder / f"worker{len(self.workers)}.log"
        arguments = [
            *self.run,
            *(["--output-topic", self.output] if output else []),
            *map(str, options),
        ]
        with log.open("wb") as stderr, log.with_suffix(".out").open("wb") as stdout:
            worker = subprocess.Popen(
                [*command, *arguments], stdout=stdout, stderr=stderr, env=os.environ | env
            )
        worker.log, worker.out = log.read_text, log.with_suffix(".out").read_text
        self.workers.append(worker)
        return worker

    def ready(self, worker, times=1):
        wait_for(
            lambda: worker.log().count("reading partitions") >= times or worker.poll() is not None
        )
        assert worker.poll() is None, worker.log()
        return worker

    def stop(self, worker):
        worker.terminate()
        assert worker.wait(30) == 0 and "Traceback" not in worker.log(), worker.log()

    def read(self, topic, count=0):
        """Every committed record, once there are at least this many."""
        wait_for(lambda: topic in self.admin.list_topics())
        options = {
            "isolation_level": "read_committed",
            "auto_offset_reset": "earliest",
            "fetch_max_wait_ms": 50,
        }
        consumer = KafkaConsumer(bootstrap_servers=self.servers, max_poll_records=10**5, **options)
        places = [
            TopicPartition(topic, p) for p in wait_for(lambda: consumer.partitions_for_topic(topic))
        ]
        consumer.assign(places)
        records, deadline = [], time.monotonic() + 90
        while len(records) < count or any(
            consumer.position(p) < end for p, end in consumer.end_offsets(places).items()
        ):
            assert time.monotonic() < deadline, (
                len(records),
                count,
                [w.log() for w in self.workers],
            )
            records += [record for some in consumer.poll(100).values() for record in some]
        consumer.close()
        return records

    def answers(self, count=None):
        records = self.read(self.output, len(self.events) if count is None else count)
        return [json.loads(record.value) for record in records]

    def model(self):
        cli("merge", *self.where, "--output", self.folder / "group.model")
        return onlinenb.load(self.folder / "group.model")

    def verify(self):
        """Each id is answered once, and the model's counts are those of one offline pass."""
        if hasattr(self, "feeder"):
            self.feeding.set()
            self.feeder.join()
        self.answers()
        expected = Counter(event["label"] for event in self.events.values())
        wait_for(
            lambda: self.model().class_counts == expected, 20
        )  # late labels have no answer to wait for
        for worker in self.workers:
            if worker.poll() is None:
                self.stop(worker)
        assert Counter(answer["id"] for answer in self.answers()) == Counter(self.events.keys())
        model = self.model()
        events = [
            {k: v for k, v in event.items() if k not in ("id", "label")}
            for event in self.events.values()
        ]
        offline = type(model)().partial_fit(
            events, [event["label"] for event in self.events.values()]
        )
        assert model.class_counts == expected and word_counts(model) == word_counts(offline)
        if isinstance(model, onlinenb.MixedNB):
            assert model.predict_proba(events[:50]) == pytest.approx(
                offline.predict_proba(events[:50])
            )

    def close(self):
        self.feeding.set()
        for worker in self.workers:
            worker.kill()
            worker.wait()
        self.producer.close()
        self.admin.close()


def word_counts(model):
    words = model._engine.schema.find("body").text
    return words.first.tabulate(words.vocabulary.rows_of(sorted(words.vocabulary.tokens())))[
        0
    ].tolist()
