"""What the likelihoods that count share: a row of weights for each token, category or cell."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double, ulonglong
from cython.cimports.libc.math import log
from cython.cimports.libc.string import memcpy

from onlinenb.core.classes import Classes
from onlinenb.core.likelihood import Likelihood
from onlinenb.core.table import Table
from onlinenb.core.value import Value

TINY = 1e-150  # a faded count stops here: still seen, and clear of slow subnormal arithmetic
ROOT_HALF = cython.declare(ulonglong, 0x3FE6A09E667F3BCD)
ONE = cython.declare(ulonglong, 0x3FF0000000000000)
TWO_52 = cython.declare(ulonglong, 0x4330000000000000)


def take_logs(x: p_double, n: Int) -> None:
    """Logs to within 2e-5, in place, in a form that compilers vectorise. For AdaptiveNB only."""
    bits: ulonglong = 0
    exponent = mantissa = 0.0
    for i in range(n):
        memcpy(cython.address(bits), x + i, 8)
        biased: ulonglong = (bits + ONE - ROOT_HALF) >> 52
        bits += ONE - (biased << 52)
        biased |= TWO_52
        memcpy(cython.address(mantissa), cython.address(bits), 8)
        memcpy(cython.address(exponent), cython.address(biased), 8)
        u = mantissa - 1.0
        v = u * u
        series = u + v * ((0.335733 * u - 0.499194) + v * (0.182264 * u - 0.273836))
        x[i] = (exponent - 4503599627371519.0) * 0.6931471805599453 + series


def subtract(held: float, taken: float) -> float:
    """What is left of a weight. Rounding leaves no crumb and no debt."""
    left = held - taken
    return left if left > 1e-11 * held else 0.0


class Counts(Likelihood):
    """(count + α) / (the class's total + α × distinct values), for each token in a bag.

    `table` is rows × horizons × classes. A row that was wholly unlearned is dead: no evidence,
    and not a distinct value.
    """

    def __init__(self, classes: Classes, horizons: Int) -> None:
        Likelihood.__init__(self, classes, horizons)
        self.alpha: float = classes.settings.alpha
        self.table = self.new_table(0, horizons)
        self.totals = self.new_table(1, horizons)
        self.work = self.new_table(4, 1)  # denominators, their logs, scratch, and a row of zeros
        self.once = False  # whether a repeated token is scored only once
        self.first_horizon = 0
        self.dead = 0
        self.prepared_at = 0.0
        self.touch()

    def touch(self) -> None:
        self.stale = True
        self.scored = 0
        self.frozen: Any = None

    def changed(self) -> None:
        self.touch()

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

    def learn(self, value: Value, c: Int, w: p_double) -> None:
        rows = value.rows
        if self.dead:
            for i in range(value.size):
                self.dead -= rows[i] < self.table.rows and self.is_dead(rows[i])
        if value.known > self.table.rows:
            self.table.grow(value.known)
        stride = self.table.stride
        for h in range(self.horizons):
            column = self.table.data + h * self.table.width + c
            weight, total = w[h], 0.0
            for i in range(value.size):
                column[rows[i] * stride] += weight * value.counts[i]
                total += value.counts[i]
            self.totals.data[h * self.table.width + c] += weight * total
        self.touch()

    def count_in(self, row: Int, c: Int, w: p_double) -> None:
        """Learn a bag of one."""
        counts, width = self.table.data + row * self.table.stride + c, self.table.width
        for h in range(self.horizons):
            counts[h * width] += w[h]
            self.totals.data[h * width + c] += w[h]
        if not self.stale:
            self.touch()

    def holds(self, value: Value, c: Int, w: float) -> bool:
        for i in range(value.size):
            if value.rows[i] >= self.table.rows:
                return False
            held = self.table.data[value.rows[i] * self.table.stride + c]
            if held < w * value.counts[i] * (1 - 1e-9):
                return False
        return True

    def unlearn(self, value: Value, c: Int, w: p_double) -> None:
        for i in range(value.size):
            if value.rows[i] < self.table.rows:
                self.count_out(value.rows[i], c, w, value.counts[i])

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
        smoothing = self.alpha * self.classes.gain[0] * self.distinct()
        for c in range(self.classes.count):
            self.set_denominator(c, self.totals.data[c] + smoothing)

    def set_denominator(self, c: Int, total: float) -> None:
        if total != self.work.data[c]:
            self.work.data[c] = total
            self.work.data[self.work.width + c] = log(total)

    def log_likelihoods(self, counts: p_double, out: p_double) -> None:
        """Each class's log likelihood for one token with these counts."""
        alpha = self.alpha * self.classes.gain[0]
        denominators = self.work.data + self.work.width
        for c in range(self.classes.count):
            out[c] = log(counts[c] + alpha) - denominators[c]

    def ready(self, wanted: Int) -> None:
        """Get ready to score this many rows.

        Once scoring has cost as many logs as the table has, take them all and keep them.
        """
        if self.stale or self.prepared_at != self.classes.gain[0]:
            self.touch()
            self.prepare()
            self.stale, self.prepared_at = False, self.classes.gain[0]
        self.scored += wanted
        if self.frozen is None and self.scored > 64 + self.table.rows:
            frozen: Table = Table(self.table.rows, 1, self.table.width)
            for row in range(self.table.rows):
                memcpy(frozen.data + row * frozen.width, self.logs_of(row), 8 * self.classes.count)
            self.frozen = frozen

    def logs_of(self, row: Int) -> p_double:
        """Valid after `ready`, until the next call."""
        width = self.work.width
        if row >= self.table.rows:
            return self.work.data + 3 * width
        if self.frozen is not None:
            logs: p_double = self.frozen.data + row * width
            return logs
        if self.dead and self.is_dead(row):
            return self.work.data + 3 * width
        self.log_likelihoods(self.table.data + row * self.table.stride, self.work.data + 2 * width)
        return self.work.data + 2 * width

    def score(self, value: Value, scores: p_double) -> None:
        self.ready(value.size)
        count, frozen = self.classes.count, self.frozen
        known: Int = 0 if frozen is None else frozen.rows
        for i in range(value.size):
            row, times = value.rows[i], 1.0 if self.once else value.counts[i]
            logs = frozen.data + row * frozen.width if row < known else self.logs_of(row)
            for c in range(count):
                scores[c] += times * logs[c]

    def shrunk_evidence(self, counts: p_double, rows: p_double, pseudo: float) -> None:
        self.shrunk_ratios(counts, rows, pseudo)
        take_logs(rows, self.horizons * self.classes.width)

    def shrunk_ratios(self, counts: p_double, rows: p_double, pseudo: float) -> None:
        """How much likelier each class makes this value than it is overall.

        A class's share shrinks toward the class-blind one by `pseudo` events, so a class of which
        little is known says little.
        """
        count, width = self.classes.count, self.classes.width
        for h in range(self.horizons):
            here, totals = counts + h * width, self.totals.data + h * width
            gain = self.classes.gain[self.first_horizon + h]
            row, prior = rows + h * width, pseudo * gain
            in_row = in_all = 0.0
            for c in range(count):
                in_row += here[c]
                in_all += totals[c]
            # A value that has all but faded away says nothing.
            spare = 0.02 * gain
            in_row += spare
            for c in range(count):
                expected = totals[c] + prior
                row[c] = (here[c] * in_all + prior * in_row + spare * totals[c]) / (
                    expected * in_row
                )
            for c in range(count, width):
                row[c] = 1.0

    def rescale(self, h: Int, factor: float) -> None:
        if h < self.horizons:
            for counts in (self.table.view()[:, h], self.totals.view()[:, h]):
                counts *= factor
                np.maximum(counts, TINY, out=counts, where=counts > 0)
            if factor == 0:
                self.count_dead()
            self.changed()

    def merge(self, other: Any, merger: Any) -> None:
        rows = merger.rows[: other.table.rows]
        self.table.grow(rows.max(initial=-1) + 1)
        self.table.view()[rows] += merger.counts(other.table.view())
        self.totals.view()[:] += merger.counts(other.totals.view())
        self.count_dead()
        self.changed()

    def keep(self, kept: Any) -> None:
        self.table.assign(self.table.view()[kept])
        self.totals.view()[0] = self.table.view().sum(axis=0)
        self.count_dead()
        self.changed()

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
        return counts.view()[:, 0, columns] / self.classes.gain[0], logs.view()[:, 0, columns]

    def state(self) -> list[Any]:
        return [*Likelihood.state(self), self.totals.state()]

    def restore(self, state: list[Any], rows: Int) -> None:
        self.table.grow(rows)
        self.totals.restore(state[2], 1)
        Likelihood.restore(self, state, rows)
        if min(self.table.view().min(initial=0), self.totals.view().min()) < 0:
            raise ValueError("a count is negative")
        self.count_dead()
