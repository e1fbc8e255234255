"""What every likelihood does. A new one subclasses this and is listed in `kinds`."""

from __future__ import annotations

from typing import Any

from cython import Py_ssize_t as Int
from cython import p_double, p_longlong
from cython.cimports.libc.math import isnan, sqrt
from cython.cimports.libc.string import memset

from onlinenb.core.classes import Classes
from onlinenb.core.table import Table
from onlinenb.core.value import Value


class Likelihood:
    """One feature's statistics for every class, at each horizon, in `table`.

    The textbook models add up `score`. AdaptiveNB adds up `weigh`: a row of `evidence` for each
    horizon, times the `trust` that `train` has learned for it.

    In `learn` and `unlearn`, `w[h]` is the event's weight as stored at horizon `h`.
    """

    def __init__(self, classes: Classes, horizons: Int) -> None:
        self.classes = classes
        self.horizons = horizons
        self.tables: list[Table] = []
        self.table: Table
        if classes.horizons > 1:
            self.trust = Table(horizons, 2, 1)  # a weight, and its faded squared gradients
            self.seen = self.new_table(horizons, 1)  # the evidence last weighed

    def new_table(self, rows: Int, blocks: Int) -> Table:
        """A table that keeps a column for each class."""
        table = Table(rows, blocks, self.classes.width)
        self.tables.append(table)
        return table

    def widen(self) -> None:
        """There is a new class."""
        table: Table
        for table in self.tables:
            table.widen(self.classes.width)
        self.changed()

    def changed(self) -> None:
        """`table` was rewritten: derive the rest again."""

    def learn(self, value: Value, c: Int, w: p_double) -> None:
        pass

    def holds(self, value: Value, c: Int, w: float) -> bool:
        """Whether unlearning would leave no count negative."""
        return True

    def unlearn(self, value: Value, c: Int, w: p_double) -> None:
        """Take an event back, as far as it is still there."""

    def score(self, value: Value, scores: p_double) -> None:
        """Add each class's log likelihood."""

    def learn_column(self, value: Value, x: p_double, c: p_longlong, w: p_double, n: Int) -> None:
        """`learn` for `n` numbers. Overriding this is only for speed."""
        for i in range(n):
            if w[i] > 0 and not isnan(x[i]):
                value.number = x[i]
                self.learn(value, c[i], w + i)

    def score_column(self, value: Value, x: p_double, scores: p_double, n: Int, gaps: bool) -> None:
        """`score` for `n` numbers, into a row of `n` scores for each class. `gaps` are NaNs."""
        count, one = self.classes.count, Table(1, 1, self.classes.count)
        for i in range(n):
            if not isnan(x[i]):
                value.number = x[i]
                memset(one.data, 0, 8 * count)
                self.score(value, one.data)
                for c in range(count):
                    scores[c * n + i] += one.data[c]

    def evidence(self, value: Value, rows: p_double) -> None:
        """Fill a zeroed row for each horizon."""
        self.score(value, rows)

    def weigh(self, value: Value, scores: p_double) -> None:
        count, width = self.classes.count, self.classes.width
        rows = self.seen.data
        memset(rows, 0, 8 * self.horizons * width)
        self.evidence(value, rows)
        for h in range(self.horizons):
            trust = self.trust.data[2 * h]
            for c in range(count):
                scores[c] += trust * rows[h * width + c]

    def train(self, value: Value, residual: p_double, rate: float) -> None:
        """Learn from the error of the evidence last weighed."""
        self.step(self.seen.data, residual, rate)

    def step(self, rows: p_double, residual: p_double, rate: float) -> None:
        """An AdaGrad step on the log loss (Duchi et al. 2011).

        The squared gradients fade, so that the weights never stop following the stream.
        """
        count, width = self.classes.count, self.classes.width
        for h in range(self.horizons):
            row, trust = rows + h * width, self.trust.data + 2 * h
            gradient = 0.0
            for c in range(count):
                gradient += residual[c] * row[c]
            trust[1] = 0.999 * trust[1] + gradient * gradient
            trust[0] += (0.6 if h == 1 else 1.0) * rate * gradient / sqrt(trust[1] + 1.5)

    def start_trusting(self, weight: float) -> None:
        """Set the weights from which AdaptiveNB starts."""
        self.trust.data[0] = weight

    def damp(self) -> None:
        """The feature seems to be noise."""
        for h in range(self.horizons):
            self.trust.data[2 * h] *= 0.5

    def start_over(self, kept: float) -> None:
        """The middle horizon keeps only this share, and takes over the rest of the trust."""
        trust = self.trust.view()[:, :, 0]
        trust[:, 1] = 0.0
        if self.horizons > 1:
            self.rescale(1, kept)
            trust[1, 0] = max(trust[1, 0] + (1 - kept) * trust[0, 0], 0.0)
            trust[0, 0] *= kept

    def pooled_variance(self) -> float:
        """The variance of the feature, where it is taken as Gaussian."""
        return 0.0

    def rescale(self, h: Int, factor: float) -> None:
        """Multiply the weights stored at horizon `h`."""

    def merge(self, other: Any, merger: Any) -> None:
        """Add another's statistics. See `Merger`."""

    def blend(self, other: Likelihood, merger: Any, share: float) -> None:
        """Move AdaptiveNB's learned weights toward another's."""
        if self.trust is not None:
            trust = self.trust.view()
            trust += share * (other.trust.view() - trust)

    def keep(self, kept: Any) -> None:
        """The vocabulary was pruned to these rows."""

    def state(self) -> list[Any]:
        return [self.table.state(), None if self.trust is None else self.trust.state()]

    def restore(self, state: list[Any], rows: Int) -> None:
        """`rows` is the size of the feature's vocabulary."""
        self.table.restore(state[0], self.table.rows)
        if self.trust is not None:
            self.trust.restore(state[1], self.horizons)
        self.changed()
