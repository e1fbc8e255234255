"""A source held to a rate."""

import time
from collections.abc import Iterator

from onlinenb.formats.batch import Batch
from onlinenb.stream.loop import Source


def paced(source: Source, rate: float) -> Iterator[Batch]:
    """`rate` records a second, in steps of 10 ms or one record."""
    step, due = max(1, int(min(rate / 100, 1e6))), time.monotonic()
    for batch in source:
        yield Batch([], notices=batch.notices)
        for start in range(0, len(batch.records), step):
            some = slice(start, start + step)
            time.sleep(max(0.0, due - time.monotonic()))
            yield Batch(batch.records[some], batch.places[some])
            due = max(due, time.monotonic() - 1) + len(batch.records[some]) / rate
