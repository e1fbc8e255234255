"""A worker in a group: the loop's source, consumer, sink and store, all on Kafka."""

from __future__ import annotations

import contextlib
import time
from collections import deque
from collections.abc import Callable, Iterator

import msgspec

from onlinenb.formats.batch import Batch, InputError, Reject
from onlinenb.kafka.client import Cluster, Interrupted, Member, OffsetsLost, TransactionalWriters
from onlinenb.kafka.job import Job, Topics
from onlinenb.kafka.shard import Shard, batch_of
from onlinenb.kafka.state import Blobs
from onlinenb.kafka.takeover import Takeover
from onlinenb.kafka.view import View
from onlinenb.stream.durability.checkpoint import InitialModel, gauges_of
from onlinenb.stream.loop import Sink, consume
from onlinenb.stream.outcome import Options, Outcome
from onlinenb.stream.scorecard import Scorecard

ROUND_SECONDS = 0.5  # of work in one transaction
MOST_RECORDS = 10_000
MOST_KEY, MOST_LETTER = 64 << 10, 900_000  # bytes, so that what we write fits a record
encode = msgspec.json.Encoder().encode


class Stopped(Exception):
    """We were asked to stop while restoring."""


class Worker:
    def __init__(
        self,
        cluster: Cluster,
        job: Job,
        initial: InitialModel,
        options: Options,
        scorecard: Scorecard,
        warn: Callable[[str], None],
    ) -> None:
        self.cluster, self.job, self.initial, self.options = cluster, job, initial, options
        self.scorecard, self.warn = scorecard, warn
        self.writers = TransactionalWriters(cluster, job.group)
        self.topics = Topics(cluster, job)  # here, so that a mistake is not taken for an outage
        self.shards: dict[int, Shard] = {}
        self.view: View | None = None
        self.round: deque[tuple[Batch, int]] = deque()  # with the offset that follows each
        self.moved: set[int] = set()

    def run(self, sinks: list[Sink], stop: Callable[[], bool]) -> None:
        """After any failure, drop the clients and all that is unsaved, and start over."""
        self.stop, pause = stop, 0.1
        while not stop():
            began = time.monotonic()
            try:
                with contextlib.ExitStack() as clients:
                    self.connect(clients)
                    self.serve(sinks)
            except Interrupted as error:
                self.warn(f"{error}; {'stopping' if stop() else 'recovering'}")
                pause = 0.1 if time.monotonic() - began > 30 else min(2 * pause, 2.0)
                time.sleep(pause)
            except Stopped:
                return

    def connect(self, clients: contextlib.ExitStack) -> None:
        self.shards, self.view, self.round, self.moved = {}, None, deque(), set()
        clients.callback(self.cluster.close)
        self.writer = clients.enter_context(contextlib.closing(self.writers.writer()))
        self.models = Blobs(self.topics.state, 0, lambda shard, name: name == "model")
        clients.callback(self.models.reader.close)
        self.member = Member(self.cluster, self.job.topic, self.job.group)
        clients.callback(self.member.close)

    def serve(self, sinks: list[Sink]) -> None:
        try:
            consume(self.batches(), self, self.send, *sinks, store=self)
        except InputError:  # what came before it is committed
            self.snapshot_changed()
            raise
        self.snapshot_changed()

    def batches(self) -> Iterator[Batch]:
        assigned, most = None, 500
        while not self.stop():
            try:
                polled = self.member.poll(most)
            except OffsetsLost:
                raise Interrupted("the input lacks the next offset") from None  # takeover says more
            began = time.monotonic()
            if self.member.assigned is not assigned:
                assigned, polled = self.member.assigned, {}
                if assigned is not None:
                    self.take_over(assigned)
            for number in assigned or []:
                offset = self.member.position(number)
                if number in polled or offset > self.shards[number].position.offset:
                    self.round.append((batch_of(number, polled.get(number, [])), offset))
            if not self.round:
                yield Batch([], shard=-1)
            while self.round:
                yield self.round[0][0]
            if (count := sum(map(len, polled.values()))) > 0:
                fitting = int(count * ROUND_SECONDS / max(time.monotonic() - began, 1e-3))
                most = min(max(fitting, most // 2, 10), 4 * most, MOST_RECORDS)
            if assigned and self.view:
                self.view.refresh()

    def check_stop(self) -> None:
        if self.stop():
            raise Stopped

    def take_over(self, assigned: list[int]) -> None:
        self.topics = Topics(self.cluster, self.job)
        takeover = Takeover(
            self.job,
            self.topics,
            self.initial,
            self.options,
            self.member,
            self.models,
            self.check_stop,
            self.warn,
        )
        self.shards = takeover.shards(assigned, self.shards)
        total, engines = self.topics.shards, {n: s.consumer.engine for n, s in self.shards.items()}
        self.view = View(self.models, engines, total, takeover.first) if engines else None
        for number, shard in self.shards.items():
            assert self.view is not None
            shard.consumer.scorecard = self.scorecard
            shard.consumer.predict_with(self.view.engine)
            self.snapshot(shard)  # the input is replayed with its snapshot's options
            self.member.resume(number, shard.position.offset)
        if founded := {shard.position.founded for shard in self.shards.values()} - {total}:
            self.warn(
                f"the topic has grown from {min(founded)} to {total} partitions: late labels for "
                "events from before that may reach another partition, and find no event"
            )
        self.warn(f"reading partitions {assigned} of {self.job.topic!r}")

    def process(self, batch: Batch) -> Outcome:
        if batch.shard not in self.shards:
            return Outcome(batch)
        return self.shards[batch.shard].consumer.process(batch)

    def log(self, outcome: Outcome) -> None:
        """The input topic is the log already, so only the position moves."""
        if self.round:
            batch, offset = self.round.popleft()
            if outcome.failure:
                offset = batch.places[outcome.done]
                self.round.clear()
            self.shards[batch.shard].position.offset = offset
            self.shards[batch.shard].schedule.worked(outcome.began)
            self.moved.add(batch.shard)

    def send(self, outcome: Outcome) -> None:
        shard, topics, output = outcome.batch.shard, self.topics, self.job.output_topic
        if output and outcome.predictions:
            records = zip(
                map(fitting_key, outcome.keys), map(encode, outcome.predictions), strict=True
            )
            self.writer.send(output, shard % topics.partitions[output], records)
        if outcome.rejects:
            letters = [(fitting_key(reject.key), dead_letter(reject)) for reject in outcome.rejects]
            self.writer.send(
                topics.dead_letters, shard % topics.partitions[topics.dead_letters], letters
            )

    def commit(self) -> None:
        """One transaction for a poll: predictions, dead letters, positions and offsets."""
        if self.round:
            return
        if self.moved:
            for number in self.moved:
                self.shards[number].write_position(self.topics.state, self.writer)
            self.writer.commit(self.member, {n: self.shards[n].position.offset for n in self.moved})
            self.moved = set()
        deadline = time.monotonic() + ROUND_SECONDS
        for shard in sorted(self.shards.values(), key=lambda shard: shard.schedule.taken):
            if self.member.assigned and shard.schedule.is_due() and time.monotonic() < deadline:
                self.snapshot(shard)

    def snapshot(self, shard: Shard) -> None:
        began = time.perf_counter()
        shard.write_snapshot(self.topics.state, self.writer)
        self.writer.commit(self.member, {shard.number: shard.position.offset})
        shard.schedule.took(began, len(self.shards))

    def snapshot_changed(self) -> None:
        for shard in self.shards.values() if self.member.assigned else []:
            if shard.schedule.changed:
                self.snapshot(shard)

    def gauges(self) -> dict[str, float]:
        if not (self.view and self.member.assigned):
            return {}
        shards = self.shards.values()
        return gauges_of([shard.consumer for shard in shards], self.view.engine) | {
            "checkpoint_age_seconds": max(shard.schedule.age() for shard in shards),
            "consumer_lag": sum(
                max(self.member.end(s.number) - s.position.offset, 0) for s in shards
            ),
        }


def fitting_key(key: bytes | None) -> bytes | None:
    return key and key[:MOST_KEY]


def dead_letter(reject: Reject) -> bytes:
    letter = reject.encode()
    if len(letter) > MOST_LETTER:
        cause = f"{reject.cause} (only the start of its {len(reject.record):,} bytes is here)"
        return Reject(reject.place, cause, reject.record[: MOST_LETTER // 10]).encode()
    return letter
