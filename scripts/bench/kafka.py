"""Workers on a real broker, which shares the machine with them."""

import contextlib
import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

import numpy as np
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition, errors

from bench import data
from bench.commands import GLUE
from bench.harness import ONLINENB, PEER_PYTHON, process, shown, table, versus

COST = "Kafka, exactly once: CPU an event, beside Quix Streams with river"
QUIX = [PEER_PYTHON, "-P", Path(__file__).with_name("quix.py")]


@contextlib.contextmanager
def broker():
    child = subprocess.Popen(
        [sys.executable, Path(__file__).parent.parent / "broker", "--port=0"],
        stdout=subprocess.PIPE,
    )
    try:
        yield child.stdout.readline().decode().strip()
    finally:
        child.terminate()
        child.wait()


def cpu(child):
    fields = Path(f"/proc/{child.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def members(admin, group):
    with contextlib.suppress(errors.RetriableError):  # a new broker has no coordinator yet
        return len(admin.describe_groups([group])[group]["members"] or ())
    return 0


class Group(contextlib.ExitStack):
    """Idle workers on new topics, and a reader of their committed output."""

    def __init__(self, address, partitions, workers, model, apart=False):
        super().__init__()
        self.address, self.topic, self.model = address, uuid.uuid4().hex, model
        self.output, self.partitions, self.workers = f"{self.topic}-out", partitions, []
        self.apart = ["--label-topic", f"{self.topic}-labels"] * apart
        names = self.topic, self.output, *self.apart[1:]
        topics = {name: {"num_partitions": partitions} for name in names}
        with contextlib.closing(KafkaAdminClient(bootstrap_servers=address)) as admin:
            admin.create_topics(topics, wait_for_metadata=True)
            for _ in range(workers):
                self.start()
            while members(admin, self.topic) < workers:
                time.sleep(0.3)
        time.sleep(3)
        options = {
            "isolation_level": "read_committed",
            "auto_offset_reset": "earliest",
            "max_poll_records": 10**5,
        }
        self.reader = self.enter_context(
            contextlib.closing(KafkaConsumer(bootstrap_servers=address, **options))
        )
        self.reader.assign([TopicPartition(self.output, p) for p in range(partitions)])
        self.writer = self.enter_context(
            contextlib.closing(KafkaProducer(bootstrap_servers=address))
        )

    def start(self):
        where = [
            "--kafka",
            self.address,
            "--topic",
            self.topic,
            "--group",
            self.topic,
            "--output-topic",
            self.output,
        ]
        child = subprocess.Popen(
            [*ONLINENB, "run", "--model", self.model, *where, *self.apart],
            stderr=subprocess.DEVNULL,
        )
        self.workers.append(child)
        self.callback(child.wait)
        self.callback(child.terminate)

    def read(self, count):
        values = []
        while len(values) < count:
            values += [
                record.value for records in self.reader.poll(100).values() for record in records
            ]
        return values

    def work_through(self, path, count):
        """The answers to a backlog, and the workers' CPU seconds an event."""
        before = sum(map(cpu, self.workers))
        self.signal("-STOP")  # for less than a session, each time
        publisher = subprocess.Popen(
            [
                *ONLINENB,
                "publish",
                path,
                "--kafka",
                self.address,
                "--topic",
                self.topic,
                *self.apart,
            ],
            stderr=subprocess.DEVNULL,
        )
        with contextlib.suppress(subprocess.TimeoutExpired):
            publisher.wait(7)
        self.signal("-CONT")
        publisher.wait()
        answers, spent = self.read(count), -1
        while self.apart and sum(map(cpu, self.workers)) > spent + 0.05:  # on the last labels
            spent = sum(map(cpu, self.workers))
            time.sleep(0.5)
        return answers, (sum(map(cpu, self.workers)) - before) / count

    def signal(self, name):
        subprocess.run(["kill", name, *[str(child.pid) for child in self.workers]], check=True)

    def ask(self, partition, **event):
        began = time.perf_counter()
        self.writer.send(self.topic, json.dumps(event or {"f0": 0}).encode(), partition=partition)
        return json.loads(self.read(1)[0]), time.perf_counter() - began

    def sharing(self):
        """From teaching the first partition a new class until the last one's answers have it."""
        waits = []
        for label in "xyz":
            began = time.perf_counter()
            self.ask(0, f0=0, label=label)
            while label not in self.ask(self.partitions - 1)[0]["proba"]:
                time.sleep(0.05)
            waits.append(time.perf_counter() - began)
        return max(waits)


def cost(address, path, count):
    def peer(command, group):
        """Of the whole backlog, less what a short run costs, which is start-up."""
        where = [*command, address, group.topic, group.output]
        few, all = (process([*where, n, *group.apart[1:]], repeats=1).cpu for n in (1, count))
        return (all - few) / count

    rows = []
    for apart in (False, True):
        ours = []
        for model in ("gaussian", "adaptive"):
            with Group(address, 1, 1, model, apart) as group:
                ours.append(group.work_through(path, count)[1])
        quix, plain = peer(QUIX, group), "" if apart else shown(peer(GLUE, group))
        name = "On a topic of their own" if apart else "With their events"
        rows.append([name, *[versus(COST, one, quix) for one in ours], shown(quix), plain])
    table(COST, ["Labels", "Gaussian", "Default", "Quix", "kafka-python, at most once"], rows)


def latency(address):
    with Group(address, 1, 1, "gaussian") as group:
        waits = [group.ask(0)[1] for _ in range(300)]
        restarts = []
        for stop in (group.workers[-1].terminate, lambda: group.workers[-1].kill()):
            began = time.perf_counter()
            stop()
            group.workers[-1].wait()
            group.start()
            group.ask(0)
            restarts.append(time.perf_counter() - began)
    header = ["Median latency", "99th percentile", "Restart after SIGTERM", "After `kill -9`"]
    table(
        "Kafka: from sending an event to reading its committed answer",
        header,
        [map(shown, [*np.percentile(waits, [50, 99]), *restarts])],
    )


def scaling(address, path, count):
    for partitions in (4, 32):
        for workers in (1, 2, 4):
            with Group(address, partitions, workers, "gaussian") as group:
                yield (
                    partitions,
                    workers,
                    shown(group.work_through(path, count)[1]),
                    shown(group.sharing()),
                )


def accuracy(address, options):
    for path in [
        path
        for path in sorted(options.data.glob("*.csv"))
        if path.stem in ("elec2", "insects_gradual", "weather", "segment")
    ]:
        header, *lines = path.read_text().splitlines(True)
        shuffled = options.folder / "shuffled.csv"
        shuffled.write_text(
            header + "".join(lines[i] for i in np.random.default_rng(0).permutation(len(lines)))
        )
        cells = []
        for source in (shuffled, path):
            cells.append(
                json.loads(
                    subprocess.run(
                        [*ONLINENB, "replay", source, "--json"], capture_output=True
                    ).stdout
                )["accuracy"]
            )
            for workers in (1, 4):
                with Group(address, 8, workers, "adaptive") as group:
                    answers = map(json.loads, group.work_through(source, len(lines))[0])
                cells.append(
                    np.mean([answer["prediction"] == answer["label"] for answer in answers])
                )
        yield path.stem, *[f"{100 * cell:.1f}" for cell in cells]


def run(options):
    count = int(200_000 * options.scale)
    path = data.write(options.folder / "k.jsonl", count)
    with broker() as address:
        cost(address, path, count)
        latency(address)
        table(
            "Kafka: scaling out",
            ["Partitions", "Workers", "CPU an event", "Longest delay in sharing"],
            scaling(address, path, count),
        )
        if options.data:
            setups = ["one partition", "8, one worker", "8, four workers"]
            header = [
                "Stream",
                *[f"{order}: {setup}" for order in ("Shuffled", "In order") for setup in setups],
            ]
            table("Kafka: AdaptiveNB's accuracy on a backlog", header, accuracy(address, options))
