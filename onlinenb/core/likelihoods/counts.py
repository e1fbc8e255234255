"""What the likelihoods that count share: a row of weights for each token, category or cell."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_const_int, p_double
from cython.cimports.libc.math import log
from cython.cimports.libc.string import memcpy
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
from cython.cimports.onlinenb.core.storage.class_table import Row, fade

from onlinenb.core.likelihoods.likelihood import Likelihood
from onlinenb.core.state import CountsState, require
from onlinenb.core.storage.table import Table

MOST_WEIGHT = 1e250  # that a stored count may have
DENSE_SHARE = 0.125  # of the budget. Batches are scored much faster from a dense table.


def subtract(held: float, taken: float) -> float:
    """What is left of a weight. Rounding leaves no crumb and no debt."""
    left = held - taken
    return left if left > 1e-11 * held else 0.0


class Counts(Likelihood):
    """(count + α) / (the class's total + α × distinct values), for each token in a bag.

    `cells` is rows × horizons × classes. A row that was wholly unlearned is dead: no evidence,
    and not a distinct value.
    """

    def __init__(
        self, classes: Classes, horizons: Int = 1, dense_share: float = DENSE_SHARE
    ) -> None:
        Likelihood.__init__(self, classes, horizons)
        self.alpha: float = classes.settings.alpha
        self.new_cells(horizons, dense_share)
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
        its = cython.declare(Row)
        self.cells.row(row, cython.address(its))
        for k in range(its.size):  # noqa: SIM110 - a generator would not compile to a loop
            if its.cells[k] > 0:
                return False
        return True

    def count_dead(self) -> None:
        self.dead = 0
        for row in range(self.cells.rows):
            self.dead += self.is_dead(row)

    def learn(self, value: cython.pointer[Value], c: Int, w: p_double) -> None:
        rows, size, cells = value.rows, value.size, self.cells
        times: p_double = value.counts
        if self.counts_once and not value.documents:
            times = cython.cast(p_double, cython.NULL)
        known = needed = cells.rows
        revived: Int = 0
        total: float = 0.0
        for i in range(size):
            needed = max(needed, rows[i] + 1)
            revived += rows[i] >= known
            total += times[i] if times else 1.0
        for i in range(size if self.dead else 0):
            revived += rows[i] < known and self.is_dead(rows[i])
        if needed > known:
            cells.grow(needed)
        self.dead += needed - known - revived
        cells.add(rows, times, size, c, w)
        for h in range(self.horizons):
            self.totals.data[h * self.totals.width + c] += w[h] * total
        self.touch()

    def count_in(self, row: Int, c: Int, w: p_double) -> cython.void:
        """Learn a bag of one, in a table that is never packed."""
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
            if not 0 <= value.rows[i] < self.cells.rows:
                return False
            held = self.cells.at(value.rows[i], c)
            if held < w * (1.0 if self.counts_once else value.counts[i]) * (1 - 1e-9):
                return False
        return True

    def unlearn(self, value: cython.pointer[Value], c: Int, w: p_double) -> None:
        for i in range(value.size):
            if 0 <= value.rows[i] < self.cells.rows:
                self.count_out(value.rows[i], c, w, 1.0 if self.counts_once else value.counts[i])

    def count_out(self, row: Int, c: Int, w: p_double, times: float) -> None:
        step: Int = 0
        cell = self.cells.find(row, c, cython.address(step))
        was_held = cell != cython.NULL and cell[0] > 0
        for h in range(self.horizons if cell else 0):
            totals = self.totals.data + h * self.totals.width + c
            left = subtract(cell[0], w[h] * times)
            totals[0], cell[0] = subtract(totals[0], cell[0] - left), left
            cell += step
        self.dead += was_held and self.is_dead(row)
        self.touch()

    def distinct(self) -> float:
        rows: Int = self.cells.rows
        return rows - self.dead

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
        is_shared = self.classes.count > 2  # one log serves all the classes without the token
        unseen = log(alpha) if is_shared else 0.0
        for c in range(self.classes.count):
            out[c] = (
                unseen if is_shared and counts[c] == 0 else log(counts[c] + alpha)
            ) - denominators[c]

    def ready(self, wanted: Int) -> None:
        """Get ready to score this many rows.

        Once scoring has cost as many logs as the table has, take them all and keep them.
        """
        if self.stale or self.prepared_at != self.clock.gain:
            self.touch()
            self.prepare()
            self.stale, self.prepared_at = False, self.clock.gain
        self.scored += wanted
        if self.frozen is None and self.scored > 64 + self.cells.rows and not self.cells.lists:
            frozen: Table = Table(self.cells.rows, 1, self.table.width)
            for row in range(self.cells.rows):
                memcpy(frozen.data + row * frozen.width, self.logs_of(row), 8 * self.classes.count)
            self.frozen = frozen

    def logs_of(self, row: Int) -> p_double:
        """Valid after `ready`, until the next call."""
        if not 0 <= row < self.cells.rows:
            return Counts.line(self, ZEROS)
        if self.frozen is not None:
            logs: p_double = self.frozen.data + row * self.frozen.width
            return logs
        if self.dead and self.is_dead(row):
            return Counts.line(self, ZEROS)
        logs = Counts.line(self, SCRATCH)
        self.log_likelihoods(self.cells.line(row), logs)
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
        if h < self.horizons:
            self.cells.scale(h, first, end, factor)
            fade(self.totals.data + h * self.totals.width + first, 1, 0, end - first, factor)
            if factor == 0:
                self.count_dead()
            self.changed()

    def align(self, rows: Int) -> None:
        new = rows - self.cells.rows
        if new > 0:
            self.cells.grow(rows)
            self.dead += new
            self.changed()

    def merge(self, other: Any, merger: Any) -> None:
        self.cells.merge(other.cells, merger, merger.factors)
        self.totals.view()[:] += merger.counts(other.totals.view())
        np.maximum(self.totals.view(), 0, out=self.totals.view())
        self.count_dead()
        self.changed()

    def keep(self, places: p_const_int) -> None:
        self.cells.keep(places)
        self.cells.sum_columns(self.totals.data)
        self.count_dead()
        self.changed()

    def regroup(self, places: Any) -> None:
        Likelihood.regroup(self, places)
        self.work.view()[:] = 0
        self.count_dead()

    def weight(self) -> float:
        return float(self.totals.view()[0, 0].sum())

    def all_logs(self) -> Any:
        """Rows × classes: what one of each token adds to the scores. It is not packed."""
        self.ready(self.cells.rows + 65)
        return self.frozen.view()[:, 0, : self.classes.count]

    def tabulate(self, rows: Any) -> tuple[Any, Any]:
        """Rows × classes: today's counts and their log likelihoods. Row -1 has never been seen."""
        counts = Table(len(rows), 1, self.table.width)
        logs = Table(len(rows), 1, self.table.width)
        self.ready(0)
        i: Int
        for i, row in enumerate(rows.tolist()):
            if row >= 0:
                memcpy(counts.data + i * counts.width, self.cells.line(row), 8 * counts.width)
            self.log_likelihoods(counts.data + i * counts.width, logs.data + i * logs.width)
        columns = self.classes.columns()
        return counts.view()[:, 0, columns] / self.clock.gain, logs.view()[:, 0, columns]

    def state(self) -> Any:
        totals = self.totals.dump(self.classes.count)
        return CountsState(self.cells.pieces(), totals, self.cells.is_packed)

    def restore(self, state: Any, rows: Int) -> None:
        require(type(state) is CountsState, "a feature has statistics of another kind")
        require(self.cells.dense_share < 1 or not state.is_packed, "a table has the wrong form")
        self.cells.load(state.counts, state.is_packed, rows, 0.0, MOST_WEIGHT)
        self.totals.load(state.totals, 1, self.classes.count, 0.0, MOST_WEIGHT)
        self.count_dead()
        self.changed()
