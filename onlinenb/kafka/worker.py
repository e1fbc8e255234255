"""A worker in a group: the loop's source, consumer, sink and store, all on Kafka."""

import contextlib
import time
from collections import deque
from collections.abc import Callable, Iterator

from onlinenb.core.engine import Engine
from onlinenb.formats.batch import Batch, InputError
from onlinenb.kafka import outputs
from onlinenb.kafka.client import Cluster, Interrupted, Member, OffsetsLost, Place, Transactions
from onlinenb.kafka.intake import Intake
from onlinenb.kafka.job import Job, Topics
from onlinenb.kafka.log import batch_of, packed_tick
from onlinenb.kafka.shard import Shard, write_position
from onlinenb.kafka.state import INPUT, Blobs, is_model
from onlinenb.kafka.takeover import Takeover
from onlinenb.kafka.view import View
from onlinenb.kafka.watchdog import Watchdog
from onlinenb.stream.durability.checkpoint import InitialModel, gauges_of
from onlinenb.stream.loop import Sink, consume
from onlinenb.stream.outcome import Options, Outcome
from onlinenb.stream.scorecard import Scorecard

ROUND_SECONDS = 0.5  # of work in one transaction
MOST_RECORDS = 10_000
PATROL_SECONDS = 5.0
TICK_SECONDS = 0.5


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
        warn: Callable[..., None],
    ) -> None:
        self.cluster, self.job, self.initial, self.options = cluster, job, initial, options
        self.scorecard, self.warn = scorecard, warn
        self.transactions = Transactions(cluster, job.group, warn)
        self.topics = Topics(cluster, job, warn)  # now, so that no mistake is taken for an outage
        self.watchdog = Watchdog(warn)
        self.facts = {"recoveries": 0.0}
        """Gauges that other threads may read at any time."""
        self.answering: Engine | None = None
        """The latest view, which is kept through a recovery."""
        self.patrol_due = self.ticked = 0.0
        self.forget()

    def forget(self) -> None:
        self.shards: dict[int, Shard] = {}
        self.view: View | None = None
        self.intake: Intake | None = None
        self.round: deque[tuple[Batch, int]] = deque()  # with the position that follows each
        self.moved: set[int] = set()
        self.trimmed: dict[int, int] = {}

    def run(self, sinks: list[Sink], stop: Callable[[], bool]) -> None:
        """After any failure, drop the clients and all that is unsaved, and start over."""
        self.stop, pause = stop, 0.1
        with contextlib.closing(self.watchdog), contextlib.suppress(Stopped):
            while not stop():
                began = time.monotonic()
                try:
                    with contextlib.ExitStack() as clients:
                        self.connect(clients)
                        self.serve(sinks)
                except Interrupted as error:
                    self.warn(f"{error}; {'stopping' if stop() else 'recovering'}")
                    self.facts["recoveries"] += 1
                    pause = 0.1 if time.monotonic() - began > 30 else min(2 * pause, 2.0)
                    time.sleep(pause)

    def connect(self, clients: contextlib.ExitStack) -> None:
        self.forget()
        self.watchdog.doing = "connecting"
        clients.callback(self.cluster.close)
        if self.facts["recoveries"]:
            self.topics = Topics(self.cluster, self.job, lambda text: None)
        topics = self.topics
        self.writer = self.transactions.writer(min(t.most_bytes for t in topics.written()))
        clients.callback(self.writer.close)
        self.models = Blobs(topics.state, 0, lambda shard, name: is_model(name))
        clients.callback(self.models.reader.close)
        self.member = Member(
            self.cluster, sorted({topics.log.name, *topics.inputs}), self.job.group
        )
        clients.callback(self.member.close)

    def serve(self, sinks: list[Sink]) -> None:
        try:
            consume(self.batches(), self, self.send, *sinks, store=self)
        except InputError:  # what came before it is committed
            self.finish()
            raise
        self.finish()

    def batches(self) -> Iterator[Batch]:
        assigned, most = None, 500
        while not self.stop():
            self.watchdog.doing = "joining the group" if assigned is None else "reading"
            is_busy = any(shard.next for shard in self.shards.values())
            try:
                polled = self.member.poll(most, *[0] * is_busy)
            except OffsetsLost:
                raise Interrupted("the input lacks the next offset") from None  # takeover says more
            began = time.monotonic()
            if self.member.assigned is not assigned:
                assigned, polled = self.member.assigned, {}
                if assigned is not None:
                    self.take_over(assigned)
            self.watchdog.doing = "writing"
            if assigned is not None:
                self.transactions.settle()
                self.begin_round(polled)
            if not self.round:
                yield Batch([], shard=-1)
            while self.round:
                yield self.round[0][0]
            if (count := sum(map(len, polled.values()))) > 0:
                fitting = int(count * ROUND_SECONDS / max(time.monotonic() - began, 1e-3))
                most = min(max(fitting, most // 2, 10), 4 * most, MOST_RECORDS)
            self.patrol()
            if assigned is not None:
                self.watchdog.progressed()
                if self.view:
                    self.view.refresh()

    def begin_round(self, polled: dict[Place, list]) -> None:  # type: ignore[type-arg]
        if self.intake:
            self.intake.forward(polled, self.member, self.writer)
        self.send_ticks()
        for number, shard in self.shards.items():
            place, position = self.place_of(number), shard.position
            end = self.member.position(place) * position.step
            if end > position.offset:
                batch = batch_of(number, polled.get(place, []), position.step, position.offset, end)
                self.round.append((batch, end))

    def send_ticks(self) -> None:
        """Through the log, so that a replay has time pass at the same places."""
        if self.options.seconds and (now := time.time()) > self.ticked + TICK_SECONDS:
            self.ticked = now
            for number, shard in self.shards.items():
                if shard.consumer.wants_tick(now):
                    self.writer.send(self.topics.log.name, number, [(None, packed_tick(now))])
                    self.moved.add(number)

    def progress(self) -> tuple[float, str, bool]:
        return self.watchdog.since, self.watchdog.doing, self.answering is not None

    def place_of(self, shard: int) -> Place:
        return Place(self.topics.log.name, shard)

    def patrol(self, is_stuck: bool = False) -> None:
        """Now and then, ask what polling would never tell: whether the brokers answer at all, the
        topics are still the same, and any of the group's transactions hangs."""
        if self.stop() and is_stuck:
            raise Stopped
        if time.monotonic() < self.patrol_due or self.stop():
            return
        topics = self.topics
        for topic in (topics.log, *topics.inputs.values()):
            if self.cluster.topic_id(topic.name, led=True) != topic.id:
                raise Interrupted(f"the topic {topic.name!r} was deleted")
        if is_stuck or 0 in self.shards:
            self.transactions.sweep(topics.written())
        if not topics.is_direct:
            self.trim_log()
        self.patrol_due = time.monotonic() + PATROL_SECONDS

    def trim_log(self) -> None:
        covered = {n: shard.covered for n, shard in self.shards.items() if shard.covered}
        if covered != self.trimmed:
            self.cluster.delete_before({self.place_of(n): covered[n] for n in covered})
            self.trimmed = covered

    def take_over(self, assigned: list[Place]) -> None:
        self.watchdog.doing = "restoring the model, which waits for any open transaction"
        self.patrol_due = time.monotonic() + PATROL_SECONDS
        self.transactions.settle()
        log, self.topics = self.topics.log, Topics(self.cluster, self.job, lambda text: None)
        if self.topics.log.name != log.name:
            raise Interrupted("the group now has an intake topic")
        known = self.job, self.topics, self.initial, self.options, self.member, self.models
        takeover = Takeover(*known, lambda: self.patrol(True), self.warn)
        takeover.take(assigned, self.shards)
        self.shards, self.intake, self.moved = takeover.shards, None, set()
        total, engines = self.topics.shards, {n: s.consumer.engine for n, s in self.shards.items()}
        self.view = View(self.models, engines, total, takeover.first)
        if takeover.first is None:
            self.initial.unused("the group", self.warn)
        self.initial.path = None
        if takeover.inputs:
            settings = self.view.engine.settings
            dialect = self.options.dialect
            self.intake = Intake(
                self.job, self.topics, dialect, settings, takeover.inputs, self.warn
            )
            self.intake.moved = set(takeover.inputs)
            self.commit_positions()
        for number, shard in self.shards.items():
            shard.consumer.scorecard = self.scorecard
            shard.consumer.predict_with(self.view.engine)
            if number in takeover.altered:  # the log is replayed with its snapshot's options
                self.snapshot(shard)
            self.member.resume(self.place_of(number), shard.position.next_record())
        for place, position in takeover.inputs.items():
            self.member.resume(place, position.offset)
        if founded := {shard.position.founded for shard in self.shards.values()} - {total}:
            self.warn(
                f"the topic has grown from {min(founded)} to {total} partitions: late labels for "
                "events from before that may reach another partition, and find no event"
            )
        for name in self.topics.inputs:
            numbers = [place.partition for place in assigned if place.topic == name]
            self.warn(f"reading partitions {numbers} of {name!r}", "info")
        self.answering = self.view.engine

    def process(self, batch: Batch) -> Outcome:
        if batch.shard not in self.shards:
            return Outcome(batch)
        return self.shards[batch.shard].consumer.process(batch)

    def log(self, outcome: Outcome) -> None:
        """The topic is the log already, so only the position moves."""
        if self.round:
            batch, offset = self.round.popleft()
            if outcome.failure:
                offset = batch.places[outcome.done]
                self.round.clear()
            self.shards[batch.shard].position.offset = offset
            if batch.records:  # and not only the markers of transactions
                self.shards[batch.shard].schedule.worked(outcome.began)
            self.moved.add(batch.shard)

    def send(self, outcome: Outcome) -> None:
        outputs.send(outcome, self.topics, self.writer)

    def commit(self) -> None:
        if self.round or self.member.assigned is None:
            return
        self.commit_positions()
        deadline = time.monotonic() + ROUND_SECONDS / 2
        for shard in sorted(self.shards.values(), key=lambda s: (not s.next, s.schedule.taken)):
            if (shard.next or shard.schedule.is_due()) and time.monotonic() < deadline:
                self.snapshot_some(shard, deadline)

    def commit_positions(self) -> None:
        """One transaction for a poll: forwarded records, predictions, dead letters, positions and
        the group's offsets."""
        state, offsets = self.topics.state, {}
        for number in self.moved:
            position = self.shards[number].position
            write_position(state, self.writer, number, "position", position)
            offsets[self.place_of(number)] = position.next_record()
        while self.intake and self.intake.moved:
            position = self.intake.positions[place := self.intake.moved.pop()]
            write_position(state, self.writer, place.partition, INPUT + place.topic, position)
            offsets[place] = position.offset
        if offsets:
            self.writer.commit(self.member, offsets)
            self.moved, self.facts["last_commit_timestamp_seconds"] = set(), time.time()

    def snapshot_some(self, shard: Shard, deadline: float) -> None:
        if shard.next is None:
            shard.begin_snapshot(len(self.shards))
        self.transactions.settle()
        shard.write_chunks(self.topics.state, self.writer, deadline)
        if is_done := len(shard.unwritten) == 1:
            shard.switch(self.topics.state, self.writer)
        self.writer.commit(self.member, {self.place_of(shard.number): shard.position.next_record()})
        self.watchdog.progressed()
        if is_done:
            self.facts["last_snapshot_timestamp_seconds"] = time.time()

    def snapshot(self, shard: Shard) -> None:
        """A whole one, or the rest of one."""
        while True:
            self.snapshot_some(shard, time.monotonic() + ROUND_SECONDS)
            if shard.next is None:
                return

    def finish(self) -> None:
        """So that the next owner has nothing to replay."""
        for shard in self.shards.values() if self.member.assigned else []:
            while shard.next or shard.schedule.changed:
                self.snapshot(shard)
        self.transactions.settle()
        if self.member.assigned and not self.topics.is_direct:
            self.trim_log()

    def gauges(self) -> dict[str, float]:
        if not (self.view and self.member.assigned and self.shards):
            return {}
        shards = self.shards.values()
        positions = self.intake.positions if self.intake else {}
        positions = positions | {self.place_of(shard.number): shard.position for shard in shards}
        lags = [self.member.end(place) - at.next_record() for place, at in positions.items()]
        return gauges_of([shard.consumer for shard in shards], self.view.engine) | {
            "consumer_lag": sum(max(lag, 0) for lag in lags),
            "checkpoint_timestamp": min(shard.schedule.taken for shard in shards),
        }
