"""The one consumer loop, and the protocols of its parts."""

from collections.abc import Callable, Iterable
from typing import Protocol

from onlinenb.formats.batch import Batch, InputError
from onlinenb.stream.outcome import Outcome

Source = Iterable[Batch]
Sink = Callable[[Outcome], object]


class Processor(Protocol):
    def process(self, batch: Batch) -> Outcome: ...


class Store(Protocol):
    """A checkpoint is a snapshot plus a position in a log."""

    def log(self, outcome: Outcome) -> None:
        """Make sure that a restart will replay these records. Nothing has been answered yet."""

    def commit(self) -> None:
        """All that was logged has been answered. A good time for a snapshot."""


def consume(source: Source, consumer: Processor, *sinks: Sink, store: Store | None = None) -> None:
    """Predict and learn each batch, log it, and hand the outcome to each sink in turn."""
    for batch in source:
        outcome = consumer.process(batch)
        if store:
            store.log(outcome)
        for sink in sinks:
            sink(outcome)
        if store:
            store.commit()
        if outcome.failure:
            raise InputError(outcome.failure)
