"""Requests as batches for the loop, and its outcomes as replies."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from onlinenb.core.engine import Engine
from onlinenb.formats.batch import Batch
from onlinenb.formats.json.lines import IDLE
from onlinenb.stream.consumer import Consumer
from onlinenb.stream.outcome import Options, Outcome

BATCH = 2000  # records, beyond which no more requests join a batch
Replies = list[dict[str, Any]]


class Request(NamedTuple):
    records: list[bytes]
    waiter: Any


def replies_to(outcome: Outcome) -> Replies:
    """One for each record that was dealt with, in a batch whose origins are their numbers."""
    replies: Replies = [{"id": None, "status": "unknown"}] * outcome.done
    for reject in outcome.rejects:
        if reject.origin is not None:
            replies[reject.origin] = {"error": reject.cause}
    for at, id, status in outcome.statuses:
        replies[at] = {"id": id, "status": status}
    for at, prediction in zip(outcome.answered, outcome.predictions, strict=True):
        replies[at] = prediction
    return replies + [{"error": outcome.failure}] * (outcome.failure is not None)


class Exchange:
    """The server's thread calls `put`, and the loop's the rest. Requests that come while a batch
    is at work share the next one, and so its write to the journal.

    `deliver` gets each request's waiter with its replies.
    """

    def __init__(self, deliver: Callable[[list[tuple[Any, Replies]]], None]) -> None:
        self.deliver = deliver
        self.waiting: deque[Request] = deque()
        self.taken: list[Request] = []
        self.bell = threading.Lock()  # a tenth of the cost of an Event
        self.number = 1

    def put(self, request: Request) -> None:
        self.waiting.append(request)
        if self.bell.locked():
            self.bell.release()

    def batches(self, is_over: Callable[[], bool]) -> Iterator[Batch]:
        while self.waiting or not is_over():
            if not self.waiting and self.bell.acquire(timeout=IDLE) and not self.waiting:
                continue
            records: list[bytes] = []
            while self.waiting and len(records) < BATCH:
                self.taken.append(self.waiting.popleft())
                records += self.taken[-1].records
            places = range(self.number, self.number + len(records))
            self.number = places.stop
            yield Batch(records, places, "record", origins=range(len(records)))

    def __call__(self, outcome: Outcome) -> None:
        """The sink. A request that a failure cuts short gets fewer replies than it had records."""
        if not self.taken or outcome.batch.origins is None:
            return
        replies, done, start = replies_to(outcome), [], 0
        for records, waiter in self.taken:
            done.append((waiter, replies[start : start + len(records)]))
            start += len(records)
        self.taken = []
        self.deliver(done)

    def give_up(self) -> None:
        """The loop has ended, so nothing more will be logged."""
        left, self.taken = [*self.taken, *self.waiting], []
        self.deliver([(request.waiter, []) for request in left])


class Predictor:
    """Answers from a model that another thread may be teaching, and changes nothing."""

    def __init__(self, engine: Engine, options: Options) -> None:
        self.engine, self.turn = engine, threading.Lock()
        self.consumer = Consumer(engine, options.only_predicting())

    def replies(self, records: list[bytes]) -> Replies:
        with self.turn:
            return replies_to(self.consumer.process(Batch(records, origins=range(len(records)))))
