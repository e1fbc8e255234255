"""A text's distinct tokens, as a multinomial that is damped by the text's length."""

from __future__ import annotations

import cython
from cython import Py_ssize_t as Int
from cython import p_double
from cython.cimports.libc.math import log, pow
from cython.cimports.onlinenb.core.adaptive.term import Query, Term
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.event import Value
from cython.cimports.onlinenb.core.likelihoods.counts import Counts
from cython.cimports.onlinenb.core.sizes import HORIZONS, LANES
from cython.cimports.onlinenb.core.storage.table import Table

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
        Counts.__init__(self, classes, horizons)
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
        self.work = Table(4, 1, 1)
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
        """A token's likelihood is `count * slope + floor`. They are multiplied up, and a log is
        taken only before the product could underflow."""
        counts: Counts = cython.cast(Counts, self.statistics[lane])
        count, table, held = self.classes.count, counts.table, self.query.held_out
        slopes, floors = self.work.data, self.work.data + self.work.width
        products, logs = floors + self.work.width, floors + 2 * self.work.width
        alpha, damping = ALPHA * counts.alpha, pow(max(value.length, 1), -0.4)
        smoothing = alpha * (counts.distinct() + 1)
        for h in range(self.rows):
            scales = self.clock.scales.data + h * self.clock.scales.width
            own = self.query.held[h] * mass(value.length) if held >= 0 else 0.0
            least = 0.5
            for c in range(count):
                total = counts.totals.data[h * table.width + c] - (
                    own * value.length if c == held else 0
                )
                inverse = 1.0 / (max(total, 0.0) * scales[c] + smoothing)
                slopes[c], floors[c] = scales[c] * inverse, alpha * inverse
                products[c], logs[c], least = 1.0, 0.0, min(least, floors[c])
            bound = 1.0
            for i in range(value.size):
                if not self.is_known(counts, value.rows[i], value.length):
                    continue
                cells = table.data + value.rows[i] * table.stride + h * table.width
                if bound * least < 1e-290:
                    for c in range(count):
                        logs[c], products[c] = logs[c] + log(products[c]), 1.0
                    bound = 1.0
                bound *= least
                before: float = products[max(held, 0)]
                for c in range(count):
                    products[c] *= cells[c] * slopes[c] + floors[c]
                if held >= 0:
                    products[held] = before * (
                        max(cells[held] - own, 0.0) * slopes[held] + floors[held]
                    )
            out = self.evidence.data + h * count * LANES + lane
            for c in range(count):
                out[c * LANES] = damping * (logs[c] + log(min(max(products[c], 1e-300), 1e300)))

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def is_known(self, counts: Counts, row: Int, size: Int) -> cython.bint:
        """From some event other than the one that is held out."""
        if not 0 <= row < counts.table.rows:
            return False
        held, cells = self.query.held_out, counts.table.data + row * counts.table.stride
        if held < 0:
            return not (counts.dead and counts.is_dead(row))
        if cells[held] > 1.001 * self.query.held[0] * mass(size):
            return True
        for c in range(self.classes.count):  # noqa: SIM110 - a generator would not compile to a loop
            if cells[c] > 0 and c != held:
                return True
        return False
