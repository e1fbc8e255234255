"""Emitted predictions against their labels, handed to the metrics in chunks."""

from typing import Any

import cython
from cython import Py_ssize_t as Int

from onlinenb.core.limits import MAX_LABELS
from onlinenb.core.storage.table import Table
from onlinenb.stream.metrics import ByClass, Metric, Scored, Summarised
from onlinenb.stream.metrics.ranking import Ranking

CHUNK = 8192


class Answer:
    """What was said of an event, by label number. -1 is nothing.

    `proba` has `size` items, and -1 for a label that was not yet a class. A size of -1 means that
    what was said is not known. `choice` is the `top` class, or -1 if that was not sure enough.
    """

    size: int
    top: int
    choice: int
    majority: int
    previous: int

    def __init__(self) -> None:
        self.store = Table(1, 1, MAX_LABELS)
        self.proba: Any = self.store.data


class Scorecard:
    def __init__(self, metrics: list[Metric], ranks: bool = False) -> None:
        self.metrics = metrics
        self.ranking: Any = Ranking() if ranks else None
        self.names: list[str] = []
        self.rows = Table(len(Scored._fields) - 1, 1, CHUNK)
        self.size = 0

    def add(self, answer: Answer, truth: Int, weight: float, first: bool, late: bool) -> None:
        """A correction takes the old label back with a weight of -1, and is not `first`."""
        row, step = self.rows.data + self.size, self.rows.width
        row[0], row[step], row[2 * step] = truth, answer.choice, answer.top
        row[3 * step], row[4 * step] = answer.majority, answer.previous
        row[5 * step], row[6 * step], row[7 * step] = weight, first, late
        row[8 * step] = max(answer.proba[truth], 0.0) if truth < answer.size else 0.0
        row[9 * step] = answer.proba[answer.top] if answer.top >= 0 else 0.0
        if self.ranking is not None:
            self.ranking.add(answer.proba, answer.size, truth, cython.cast(Int, weight))
        self.size += 1
        if self.size == step:
            self.flush()

    def use(self, names: list[str]) -> None:
        """The numbers that follow stand for these."""
        if names is not self.names:
            self.flush()
            self.names = names

    def flush(self) -> None:
        if self.size:
            columns = self.rows.view()[:, 0, : self.size]
            scored = Scored(*columns[:8].astype(int), *columns[8:], self.names)  # type: ignore[call-arg]
            self.size = 0
            for metric in self.metrics:
                metric.update(scored)

    def forget(self, numbers: list[int]) -> None:
        """These numbers are about to stand for other labels."""
        self.flush()
        for metric in [*self.metrics, self.ranking]:
            if isinstance(metric, ByClass):
                metric.forget(numbers)

    def summary(self, names: list[str]) -> dict[str, Any]:
        self.flush()
        summarised = [metric for metric in self.metrics if isinstance(metric, Summarised)]
        summary = {k: v for metric in summarised for k, v in metric.summary(names).items()}
        for k, name in enumerate(names if self.ranking is not None else []):
            summary["classes"].get(name, {}).update(self.ranking.scores(k))
        return summary
