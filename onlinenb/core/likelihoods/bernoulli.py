"""(documents with the token + α) / (the class's documents + 2α). Absent tokens are evidence."""

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_const_int, p_double
from cython.cimports.libc.math import log
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.event import Value
from cython.cimports.onlinenb.core.likelihoods.counts import (
    DENOMINATORS,
    LOG_DENOMINATORS,
    Counts,
    subtract,
)
from cython.cimports.onlinenb.core.storage.class_table import Row
from cython.cimports.onlinenb.core.storage.table import Table

TERMS = cython.declare(Int, 14)
RARE = cython.declare(cython.double, 0.125)  # RARE ** TERMS is below what the sums can resolve
FEW = cython.declare(Int, 32)
SMALL = cython.declare(Int, 16)  # most counts are whole numbers below this


@cython.cclass
class Bernoulli(Counts):
    """`totals` counts documents.

    The score of an empty document is a sum over the vocabulary, Σ log(1 - n/M) with M the class's
    documents + α, and each document changes every term. To cost less than the vocabulary, tokens
    with n ≤ M/8 are kept as the power sums of the series -Σ (n/M)^k / k. Only the few common ones
    are summed one by one.
    """

    empty: Table  # the score of an empty document
    powers: Table  # row 0 is the bound of the rare; row k sums (n / bound) ** k over them
    common: list[dict[int, None]] | None  # by class; None when the sums have to be made again
    updates: Int
    small: Table  # by count: how many tokens have it while summing, and then its log ratio or 0

    def __init__(self, classes: Classes, horizons: int = 1) -> None:
        Counts.__init__(self, classes, horizons)
        self.counts_once = self.scores_once = True
        self.empty = self.new_table(1, 1)
        self.powers = self.new_table(TERMS + 1, 1)
        self.small = self.new_table(SMALL, 1)

    @cython.ccall
    def changed(self) -> None:
        self.common = None
        self.touch()

    @cython.cfunc
    def learn(self, value: cython.pointer[Value], c: Int, w: p_double) -> None:
        documents = self.totals.data[c]
        self.track(value, c, -1.0)
        Counts.learn(self, value, c, w)
        self.totals.data[c] = documents + w[0] * (value.documents or 1.0)
        self.track(value, c, 1.0)

    @cython.cfunc
    def holds(self, value: cython.pointer[Value], c: Int, w: float) -> Any:
        return self.totals.data[c] >= w * (1 - 1e-9) and Counts.holds(self, value, c, w)

    @cython.cfunc
    def unlearn(self, value: cython.pointer[Value], c: Int, w: p_double) -> None:
        documents = self.totals.data[c]
        self.track(value, c, -1.0)
        Counts.unlearn(self, value, c, w)
        self.totals.data[c] = subtract(documents, w[0])
        self.track(value, c, 1.0)
        self.touch()

    @cython.cfunc
    def track(self, value: cython.pointer[Value], c: Int, sign: float) -> None:
        """Take the bag's tokens out of the sums before they change, or put them back after."""
        self.line(DENOMINATORS)[c] = 0.0  # matches no limit, so the class is summed again
        self.updates += value.size
        # Starting afresh is then cheaper, and sheds rounding.
        if self.updates > 2 * self.cells.rows or (
            value.documents and 20 * value.size > self.cells.rows
        ):
            self.common = None
        if self.common is None:
            return
        for i in range(value.size):
            if 0 <= value.rows[i] < self.cells.rows:
                self.tally(value.rows[i], c, sign)

    @cython.cfunc
    def tally(self, row: Int, c: Int, sign: float) -> None:
        assert self.common is not None
        n = self.cells.at(row, c)
        if n > self.powers.data[c]:
            if sign > 0:
                self.common[c][row] = None
            else:
                del self.common[c][row]
        elif n > 0:
            self.add_powers(c, n, sign)

    @cython.cfunc
    @cython.exceptval(check=False)
    def add_powers(self, c: Int, n: float, times: float) -> cython.void:
        powers, width = self.powers.data + c, self.powers.width
        ratio = n / powers[0]
        for k in range(1, TERMS + 1):
            times *= ratio
            powers[k * width] += times

    @cython.cfunc
    def prepare(self) -> None:
        alpha, count = self.alpha * self.clock.gain, self.classes.count
        for c in range(count):
            if RARE * (self.totals.data[c] + alpha) < 0.8 * self.powers.data[c]:
                self.common = None  # so much was unlearned that the series would not converge
        if self.common is None or self.cells.rows <= FEW:
            self.start_sums(alpha)
        for c in range(count):
            limit = self.totals.data[c] + alpha
            if limit != self.line(DENOMINATORS)[c]:
                self.line(LOG_DENOMINATORS)[c] = self.sum_absent(c, limit, alpha)
                self.line(DENOMINATORS)[c] = limit
            self.empty.data[c] = self.line(LOG_DENOMINATORS)[c]
            self.empty.data[c] += self.distinct() * log(limit / (limit + alpha))
        memset(self.small.data, 0, 8 * SMALL * self.small.width)

    @cython.cfunc
    def start_sums(self, alpha: float) -> None:
        its = cython.declare(Row)
        self.common = [{} for _ in range(self.classes.count)]
        self.updates = 0
        memset(self.powers.data, 0, 8 * (TERMS + 1) * self.powers.width)
        memset(self.line(DENOMINATORS), 0, 8 * self.work.width)
        if self.cells.rows > FEW:
            for c in range(self.classes.count):
                self.powers.data[c] = RARE * (self.totals.data[c] + alpha)
        small, width = self.small.data, self.small.width
        memset(small, 0, 8 * SMALL * width)
        for row in range(self.cells.rows):
            self.cells.row(row, cython.address(its))
            for k in range(its.size):
                n: float = its.cells[k]
                own: Int = its.classes[k] if its.classes else k
                whole: Int = cython.cast(Int, min(n, SMALL - 1))
                if whole == n and n <= self.powers.data[own]:
                    small[whole * width + own] += 1
                elif n > 0:
                    self.tally(row, own, 1.0)
        for c in range(self.classes.count):
            for count in range(1, SMALL):
                if small[count * width + c]:
                    self.add_powers(c, count, small[count * width + c])

    @cython.cfunc
    def sum_absent(self, c: Int, limit: float, alpha: float) -> float:
        assert self.common is not None
        powers, width = self.powers.data + c, self.powers.width
        if RARE * limit > 1.5 * powers[0] > 0:  # the class has grown: more tokens are rare
            shrink = factor = powers[0] / (RARE * limit)
            for k in range(1, TERMS + 1):
                powers[k * width] *= factor
                factor *= shrink
            powers[0] = RARE * limit
            rows, self.common[c] = self.common[c], {}
            for known in rows:
                self.tally(known, c, 1.0)
        total, product, factor = 0.0, 1.0, 1.0
        for k in range(1, TERMS + 1):
            factor *= powers[0] / limit
            total -= powers[k * width] * factor / k
        for known in self.common[c]:
            row: Int = known
            absent = max(self.totals.data[c] - self.cells.at(row, c), 0.0)
            product *= (absent + alpha) / limit
            if product < 1e-50:
                total, product = total + log(product), 1.0
        return total + log(product)

    @cython.cfunc
    def log_likelihoods(self, counts: p_double, out: p_double) -> None:
        alpha = self.alpha * self.clock.gain
        for c in range(self.classes.count):
            n = counts[c]
            whole: Int = cython.cast(Int, min(n, SMALL - 1))
            known = self.small.data + whole * self.small.width + c
            if whole == n and known[0]:
                out[c] = known[0]
                continue
            out[c] = log((n + alpha) / (max(self.totals.data[c] - n, 0.0) + alpha))
            if whole == n:
                known[0] = out[c]

    @cython.cfunc
    def score(self, value: cython.pointer[Value], scores: p_double) -> None:
        Counts.score(self, value, scores)
        for c in range(self.classes.count):
            scores[c] += self.empty.data[c]

    @cython.cfunc
    def keep(self, places: p_const_int) -> None:
        self.cells.keep(places)
        self.count_dead()
        self.changed()

    def state(self) -> Any:
        self.changed()  # so that this model and its copy go on from the same sums
        return Counts.state(self)
