"""What the likelihoods that count share: a row of weights for each token, category or cell."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_const_int, p_double
from cython.cimports.libc.math import log
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.event import Value
from cython.cimports.onlinenb.core.likelihoods.counts import (
    DENOMINATORS,
    LOG_DENOMINATORS,
    SCRATCH,
    WORK_ROWS,
    ZEROS,
)
from cython.cimports.onlinenb.core.sizes import HORIZONS

from onlinenb.core.likelihoods.likelihood import Likelihood
from onlinenb.core.state import CountsState, require
from onlinenb.core.storage.table import Table

# A faded count stops here: still seen, and clear of slow subnormal arithmetic.
TINY = cython.declare(cython.double, 1e-150)
MOST_WEIGHT = 1e250  # that a stored count may have


def subtract(held: float, taken: float) -> float:
    """What is left of a weight. Rounding leaves no crumb and no debt."""
    left = held - taken
    return left if left > 1e-11 * held else 0.0


def fade(counts: p_double, rows: Int, stride: Int, size: Int, factor: float) -> cython.void:
    """Multiply the first `size` counts of each row."""
    for row in range(rows):
        for at in range(row * stride, row * stride + size):
            if counts[at] > 0:
                counts[at] = max(counts[at] * factor, TINY) if factor else 0.0


class Counts(Likelihood):
    """(count + α) / (the class's total + α × distinct values), for each token in a bag.

    `table` is rows × horizons × classes. A row that was wholly unlearned is dead: no evidence,
    and not a distinct value.
    """

    def __init__(self, classes: Classes, horizons: Int = 1) -> None:
        Likelihood.__init__(self, classes, horizons)
        self.alpha: float = classes.settings.alpha
        self.table = self.new_table(0, horizons)
        self.totals = self.new_table(1, horizons)
        self.work = self.new_table(WORK_ROWS, 1)
        self.counts_once = self.scores_once = False  # a token that a document repeats
        self.dead = 0
        self.prepared_at = 0.0
        self.touch()

    def touch(self) -> cython.void:
        self.stale = True
        self.scored = 0
        self.frozen: Any = None

    def changed(self) -> None:
        self.touch()

    def line(self, row: Int) -> p_double:
        """Of the work table."""
        return self.work.data + row * self.work.width

    def is_dead(self, row: Int) -> bool:
        counts = self.table.data + row * self.table.stride
        for c in range(self.classes.count):  # noqa: SIM110 - a generator would not compile to a loop
            if counts[c] > 0:
                return False
        return True

    def count_dead(self) -> None:
        self.dead = 0
        for row in range(self.table.rows):
            self.dead += self.is_dead(row)

    def learn(self, value: cython.pointer[Value], c: Int, w: p_double) -> None:
        rows, counts, size, table = value.rows, value.counts, value.size, self.table
        for i in range(size if self.dead else 0):
            self.dead -= rows[i] < table.rows and self.is_dead(rows[i])
        stride, once = table.stride, self.counts_once and not value.documents
        for h in range(self.horizons):
            weight, total, known = w[h], 0.0, table.rows
            column = table.data + h * table.width + c
            for i in range(size):
                row: Int = rows[i]
                if row >= known:
                    self.add_rows(value)
                    column, known = table.data + h * table.width + c, table.rows
                times = 1.0 if once else counts[i]
                column[row * stride] += weight * times
                total += times
            self.totals.data[h * table.width + c] += weight * total
        self.touch()

    def add_rows(self, value: cython.pointer[Value]) -> None:
        """For the bag's new tokens. Any rows between them are dead."""
        known = needed = self.table.rows
        new: Int = 0
        for i in range(value.size):
            needed, new = max(needed, value.rows[i] + 1), new + (value.rows[i] >= known)
        self.table.grow(needed)
        self.dead += needed - known - new

    def count_in(self, row: Int, c: Int, w: p_double) -> cython.void:
        """Learn a bag of one."""
        counts, width = self.table.data + row * self.table.stride + c, self.table.width
        totals = self.totals.data + c
        for h in range(HORIZONS):  # a constant, so that it is unrolled
            if h < self.horizons:
                counts[h * width] += w[h]
                totals[h * width] += w[h]
        if not self.stale:
            self.touch()

    def holds(self, value: cython.pointer[Value], c: Int, w: float) -> bool:
        for i in range(value.size):
            if not 0 <= value.rows[i] < self.table.rows:
                return False
            held = self.table.data[value.rows[i] * self.table.stride + c]
            if held < w * (1.0 if self.counts_once else value.counts[i]) * (1 - 1e-9):
                return False
        return True

    def unlearn(self, value: cython.pointer[Value], c: Int, w: p_double) -> None:
        for i in range(value.size):
            if 0 <= value.rows[i] < self.table.rows:
                self.count_out(value.rows[i], c, w, 1.0 if self.counts_once else value.counts[i])

    def count_out(self, row: Int, c: Int, w: p_double, times: float) -> None:
        counts = self.table.data + row * self.table.stride
        was_held = counts[c] > 0
        for h in range(self.horizons):
            at = h * self.table.width + c
            left = subtract(counts[at], w[h] * times)
            self.totals.data[at] = subtract(self.totals.data[at], counts[at] - left)
            counts[at] = left
        self.dead += was_held and self.is_dead(row)
        self.touch()

    def distinct(self) -> float:
        return self.table.rows - self.dead

    def prepare(self) -> None:
        """Work out what is the same for every token."""
        smoothing = self.alpha * self.clock.gain * self.distinct()
        for c in range(self.classes.count):
            self.set_denominator(c, self.totals.data[c] + smoothing)

    def set_denominator(self, c: Int, total: float) -> cython.void:
        if total != Counts.line(self, DENOMINATORS)[c]:
            Counts.line(self, DENOMINATORS)[c] = total
            Counts.line(self, LOG_DENOMINATORS)[c] = log(total)

    def log_likelihoods(self, counts: p_double, out: p_double) -> None:
        """Each class's log likelihood for one token with these counts."""
        alpha = self.alpha * self.clock.gain
        denominators = Counts.line(self, LOG_DENOMINATORS)
        for c in range(self.classes.count):
            out[c] = log(counts[c] + alpha) - denominators[c]

    def ready(self, wanted: Int) -> None:
        """Get ready to score this many rows.

        Once scoring has cost as many logs as the table has, take them all and keep them.
        """
        if self.stale or self.prepared_at != self.clock.gain:
            self.touch()
            self.prepare()
            self.stale, self.prepared_at = False, self.clock.gain
        self.scored += wanted
        if self.frozen is None and self.scored > 64 + self.table.rows:
            frozen: Table = Table(self.table.rows, 1, self.table.width)
            for row in range(self.table.rows):
                memcpy(frozen.data + row * frozen.width, self.logs_of(row), 8 * self.classes.count)
            self.frozen = frozen

    def logs_of(self, row: Int) -> p_double:
        """Valid after `ready`, until the next call."""
        if not 0 <= row < self.table.rows:
            return Counts.line(self, ZEROS)
        if self.frozen is not None:
            logs: p_double = self.frozen.data + row * self.frozen.width
            return logs
        if self.dead and self.is_dead(row):
            return Counts.line(self, ZEROS)
        logs = Counts.line(self, SCRATCH)
        self.log_likelihoods(self.table.data + row * self.table.stride, logs)
        return logs

    def score(self, value: cython.pointer[Value], scores: p_double) -> None:
        self.ready(value.size)
        count, frozen = self.classes.count, self.frozen
        known: Int = 0 if frozen is None else frozen.rows
        for i in range(value.size):
            row, times = value.rows[i], 1.0 if self.scores_once else value.counts[i]
            logs = frozen.data + row * frozen.width if 0 <= row < known else self.logs_of(row)
            for c in range(count):
                scores[c] += times * logs[c]

    def rescale(self, h: Int, first: Int, end: Int, factor: float) -> None:
        table: Table
        if h < self.horizons:
            for table in (self.table, self.totals):
                start = table.data + h * table.width + first
                fade(start, table.rows, table.stride, end - first, factor)
            if factor == 0:
                self.count_dead()
            self.changed()

    def align(self, rows: Int) -> None:
        new = rows - self.table.rows
        if new > 0:
            self.table.grow(rows)
            self.dead += new
            self.changed()

    def merge(self, other: Any, merger: Any) -> None:
        self.table.view()[merger.rows[: other.table.rows]] += merger.counts(other.table.view())
        self.totals.view()[:] += merger.counts(other.totals.view())
        self.count_dead()
        self.changed()

    def keep(self, places: p_const_int) -> None:
        table, totals = self.table, self.totals.data
        table.keep(places)
        memset(totals, 0, 8 * table.stride)
        for row in range(table.rows):
            for i in range(table.stride):
                totals[i] += table.data[row * table.stride + i]
        self.count_dead()
        self.changed()

    def frequencies(self) -> Any:
        """The weight of each row."""
        return self.table.view()[:, 0].sum(axis=1)

    def cells(self, merger: Any) -> list[tuple[int, int, list[float]]]:
        """Row, class and weight by horizon, for all that is counted; with a merger, as ours."""
        counts = self.table.view() if merger is None else merger.counts(self.table.view())
        rows, classes = counts[:, 0].nonzero()
        weights = counts[rows, :, classes].tolist()
        return list(zip(rows.tolist(), classes.tolist(), weights, strict=True))

    def all_logs(self) -> Any:
        """Rows × classes: what one of each token adds to the scores."""
        self.ready(self.table.rows + 65)
        return self.frozen.view()[:, 0, : self.classes.count]

    def tabulate(self, rows: Any) -> tuple[Any, Any]:
        """Rows × classes: today's counts and their log likelihoods. Row -1 has never been seen."""
        counts = Table(len(rows), 1, self.table.width)
        logs = Table(len(rows), 1, self.table.width)
        counts.view()[rows >= 0, 0] = self.table.view()[rows[rows >= 0], 0]
        self.ready(0)
        for i in range(counts.rows):
            self.log_likelihoods(counts.data + i * counts.width, logs.data + i * logs.width)
        columns = self.classes.columns()
        return counts.view()[:, 0, columns] / self.clock.gain, logs.view()[:, 0, columns]

    def state(self) -> Any:
        count = self.classes.count
        return CountsState(self.table.dump(count), self.totals.dump(count))

    def restore(self, state: Any, rows: Int) -> None:
        require(type(state) is CountsState, "a feature has statistics of another kind")
        self.table.load(state.counts, rows, self.classes.count, 0.0, MOST_WEIGHT)
        self.totals.load(state.totals, 1, self.classes.count, 0.0, MOST_WEIGHT)
        self.count_dead()
        self.changed()
