"""A text's distinct tokens, as a multinomial that is damped by the text's length."""

import cython
from cython import Py_ssize_t as Int
from cython import p_double
from cython.cimports.libc.math import log, pow
from cython.cimports.libc.string import memcpy
from cython.cimports.onlinenb.core.adaptive.term import Query, Term
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.event import Value
from cython.cimports.onlinenb.core.likelihoods.counts import Counts
from cython.cimports.onlinenb.core.sizes import HORIZONS, LANES
from cython.cimports.onlinenb.core.storage.class_table import Row
from cython.cimports.onlinenb.core.storage.table import Table

from onlinenb.core.adaptive.term import DENSE_SHARE

ALPHA = cython.declare(cython.double, 0.3)
RATE = cython.declare(cython.double, 0.09)
MOST_MASS = cython.declare(cython.double, 256.0)  # tokens' worth of weight in one text


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def mass(size: Int) -> float:
    """Each token's share. One huge text must not swamp its class."""
    return min(1.0, MOST_MASS / max(size, 1))


@cython.final
@cython.cclass
class WordCounts(Counts):
    def __init__(self, classes: Classes, horizons: int) -> None:
        Counts.__init__(self, classes, horizons, DENSE_SHARE)
        self.counts_once = True

    @cython.cfunc
    def learn(self, value: cython.pointer[Value], c: Int, w: p_double) -> None:
        shares = cython.declare(cython.double[HORIZONS])
        for h in range(self.horizons):
            shares[h] = w[h] * mass(value.size)
        Counts.learn(self, value, c, shares)

    @cython.cfunc
    def holds(self, value: cython.pointer[Value], c: Int, w: float) -> object:  # type: ignore[override]
        return Counts.holds(self, value, c, w * mass(value.size))

    @cython.cfunc
    def unlearn(self, value: cython.pointer[Value], c: Int, w: p_double) -> None:
        shares = cython.declare(cython.double[HORIZONS])
        for h in range(self.horizons):
            shares[h] = w[h] * mass(value.size)
        Counts.unlearn(self, value, c, shares)


@cython.final
@cython.cclass
class Words(Term):
    """Tokens in one text repeat each other's evidence, so n of them count as n ** 0.6."""

    reads = {"text": (WordCounts, 2)}  # noqa: RUF012
    work: Table

    def __init__(self, query: Query, rows: Int) -> None:
        self.work = Table(3, 2, 1)
        Term.__init__(self, query, rows)

    @cython.cfunc
    def widen(self, width: Int) -> None:
        Term.widen(self, width)
        self.work.widen(width)

    def first_weight(self, share: float) -> float:
        return 1.0

    @cython.cfunc
    @cython.exceptval(check=False)
    def rate(self, row: Int) -> float:
        return RATE * (0.6 if row == 1 else 1.0)

    @cython.cfunc
    def observe_lane(self, lane: Int, value: cython.pointer[Value]) -> None:
        """A token's likelihood is (count + α) / the class's total. Only the classes that have met
        it differ from α / total, by the factor 1 + count / α. Those factors are multiplied up, and
        a log is taken only before the product could overflow."""
        row = cython.declare(Row)
        own = cython.declare(cython.double[4], [1.0, 1.0, 1.0, 1.0])
        counts: Counts = cython.cast(Counts, self.statistics[lane])
        count, cells, held = self.classes.count, counts.cells, self.query.held_out
        width, scales = self.work.width, self.clock.scales
        slopes = self.work.data
        products, logs = slopes + 2 * width, slopes + 4 * width
        alpha, share = ALPHA * counts.alpha, mass(value.length) if held >= 0 else 0.0
        most = 2.0  # that a token can multiply a product by
        for h in range(2):
            for c in range(count):
                at = h * width + c
                slopes[at], products[at], logs[at] = scales.data[h * scales.width + c] / alpha, 1, 0
                most = max(most, 1 + slopes[at] * counts.totals.data[h * counts.totals.width + c])
        bound, known = 1.0, 0.0
        start: Int = 0
        if width == 2 == cells.dense.width and held < 0 and not (cells.lists or counts.dead):
            # With two classes the products stay in registers, for as long as they cannot overflow.
            while start < value.size and max(own[0], own[1], own[2], own[3]) * most < 1e290:
                if 0 <= value.rows[start] < cells.rows:
                    here = cells.dense.data + 4 * cython.cast(Int, value.rows[start])
                    for k in range(4):
                        own[k] *= 1 + here[k] * slopes[k]
                    known += 1
                start += 1
            memcpy(products, own, 32)
            bound = max(own[0], own[1], own[2], own[3])
        for i in range(start, value.size):
            if not self.is_known(counts, value.rows[i], share):
                continue
            if bound * most > 1e290:
                for h in range(2):
                    for at in range(h * width, h * width + count):
                        logs[at], products[at] = logs[at] + log(products[at]), 1.0
                bound = 1.0
            bound, known = bound * most, known + 1
            cells.row(value.rows[i], cython.address(row))
            for h in range(2):
                its, slope, here = (
                    products + h * width,
                    slopes + h * width,
                    row.cells + h * row.step,
                )
                before: float = its[max(held, 0)]
                if row.classes:
                    for k in range(row.size):
                        its[row.classes[k]] *= 1 + here[k] * slope[row.classes[k]]
                else:
                    for k in range(row.size):
                        its[k] *= 1 + here[k] * slope[k]
                if held >= 0:  # its factor, less the event's own weight
                    factor = its[held] / before - self.query.held[h] * share * slope[held]
                    its[held] = before * max(factor, 1.0)
        damping, smoothing = pow(max(value.length, 1), -0.4), counts.distinct() + 1
        for h in range(2):
            out = self.evidence.data + h * count * LANES + lane
            for c in range(count):
                at, total = h * width + c, counts.totals.data[h * counts.totals.width + c]
                total -= self.query.held[h] * share * value.length if c == held else 0.0
                floor = log(max(total, 0.0) * slopes[at] + smoothing)
                out[c * LANES] = damping * (
                    logs[at] + log(min(products[at], 1e300)) - known * floor
                )

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def is_known(self, counts: Counts, i: Int, share: float) -> cython.bint:
        """From some event other than the one that is held out."""
        row = cython.declare(Row)
        if not 0 <= i < counts.cells.rows:
            return False
        if self.query.held_out < 0:
            return not (counts.dead and counts.is_dead(i))
        counts.cells.row(i, cython.address(row))
        own = 1.001 * self.query.held[0] * share
        for k in range(row.size):
            c: Int = row.classes[k] if row.classes else k
            if row.cells[k] > (own if c == self.query.held_out else 0.0):
                return True
        return False
