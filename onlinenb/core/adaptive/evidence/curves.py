"""A number's log density under each class's bell curve."""

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_float
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.adaptive.arithmetic import take_logs
from cython.cimports.onlinenb.core.adaptive.fenced import FencedGaussian
from cython.cimports.onlinenb.core.adaptive.term import Query, Term
from cython.cimports.onlinenb.core.likelihoods.gaussian import MEAN, MOMENTS, SQUARES, WEIGHT
from cython.cimports.onlinenb.core.sizes import CURVE_LANES, HORIZONS, LANES
from cython.cimports.onlinenb.core.storage.floats import Floats
from cython.cimports.onlinenb.core.storage.table import Table

PULL = cython.declare(cython.double, 0.06)  # pseudo-events at the longer horizon's mean


@cython.final
@cython.cclass
class Curves(Term):
    """The curves are cached in standard units. Learning refits only its own class's.

    A class's curves are three blocks of horizons × lanes: means, precisions and log variances.
    """

    reads = dict.fromkeys(["number", "gaussian", "binned number"], (FencedGaussian, HORIZONS))
    curves: Floats  # for each class, and one more for a class with an event held out
    fitted_at: Table  # each class's gain when it was fitted, which changes as it learns
    revisions: Int
    floors = cython.declare("float[LANES]")  # the most that a lane can say against a class

    def __init__(self, query: Query, rows: Int) -> None:
        self.curves, self.fitted_at = Floats(1), Table(1, 1, 1)
        Term.__init__(self, query, rows)

    @cython.cfunc
    def widen(self, width: Int) -> None:
        Term.widen(self, width)
        self.curves.grow((width + 1) * 3 * CURVE_LANES)
        self.fitted_at.widen(width)
        self.revisions = -1

    def regroup(self, places: Any) -> None:
        self.revisions = -1

    def add(self, channel: Any, statistic: Any, order: Int, share: float) -> int:
        """Real tails are heavier than a bell curve's, above all where nobody chose the curve."""
        self.floors[self.size] = -5.0 if channel.kind == "number" else -10.0
        return Term.add(self, channel, statistic, order, share)

    def first_weight(self, share: float) -> float:
        return 0.6 * share

    @cython.cfunc
    def observe(self) -> None:
        z = cython.declare("float[LANES]")
        halves = cython.declare("float[LANES]")  # zero where a lane is no evidence
        count, held, entries = self.classes.count, self.query.held_out, self.query.event.entries
        revisions: Int = self.size
        memset(z, 0, 4 * LANES)
        memset(halves, 0, 4 * LANES)
        for lane in range(self.size):
            moments = self.statistics[lane]
            revisions += cython.cast(FencedGaussian, moments).revision
            if self.entries[lane] >= 0 and cython.cast(FencedGaussian, moments).inverse:
                x = entries[self.entries[lane]].number
                z[lane], halves[lane] = cython.cast(FencedGaussian, moments).standardised(x), 0.5
        if revisions != self.revisions:
            memset(self.fitted_at.data, 0, 8 * count)
            self.revisions = revisions
        gains, rows = self.clock.gains.data + self.clock.gains.width, self.rows_wanted()
        for c in range(count):
            curves = self.curves.data + (count if c == held else c) * 3 * CURVE_LANES
            if c == held:
                self.fit(c, z, rows, curves)
            elif self.fitted_at.data[c] != gains[c]:
                self.fit(c, cython.NULL, HORIZONS, curves)
                self.fitted_at.data[c] = gains[c]
            for h in range(rows):
                distances(z, curves + h * LANES, self.evidence.data + (h * count + c) * LANES)
        for h in range(rows):
            self.compare(self.evidence.data + h * count * LANES, halves)

    @cython.cfunc
    @cython.exceptval(check=False)
    def compare(self, row: p_float, halves: p_float) -> cython.void:
        """Each class against the best."""
        best = cython.declare("float[LANES]")
        half = cython.declare("float[LANES]")
        lowest = cython.declare("float[LANES]")
        zero: cython.float = 0.0
        count, weights = self.classes.count, self.classes.weights.data
        for k in range(LANES):
            best[k], half[k], lowest[k] = 1e30, halves[k], self.floors[k]
        for c in range(count):
            if weights[c] > 0:
                for k in range(LANES):
                    best[k] = min(row[c * LANES + k], best[k])
        for c in range(count):
            its = row + c * LANES
            for k in range(LANES):
                its[k] = min(max(half[k] * (best[k] - its[k]), lowest[k]), zero)

    @cython.cfunc
    def fit(self, c: Int, held: p_float, rows: Int, curves: p_float) -> None:
        """Each horizon's curve shrinks toward the one before it, the first toward the overall one.

        `held` is the standardised values of an event to leave out, or null.
        """
        weights = cython.declare("float[CURVE_LANES]")
        means = cython.declare("float[CURVE_LANES]")
        squares = cython.declare("float[CURVE_LANES]")
        mean = cython.declare("float[LANES]")
        variance = cython.declare("float[LANES]")
        scales = cython.declare(cython.double[HORIZONS])
        one: cython.float = 1.0
        pull: cython.float = PULL
        least: cython.float = 1e-4
        most: cython.float = 1e30
        far: cython.float = 1e6
        if self.size < LANES:
            for i in range(CURVE_LANES):
                weights[i] = means[i] = squares[i] = 0.0
        for h in range(HORIZONS):
            scales[h] = self.clock.scales.data[h * self.clock.scales.width + c]
        for lane in range(self.size):
            moments = self.statistics[lane]
            inverse = cython.cast(FencedGaussian, moments).inverse
            centre = cython.cast(FencedGaussian, moments).centre
            width = cython.cast(FencedGaussian, moments).table.width
            cell = cython.cast(FencedGaussian, moments).table.data + c
            for h in range(HORIZONS):
                weights[h * LANES + lane] = cell[WEIGHT * width] * scales[h]
                means[h * LANES + lane] = (cell[MEAN * width] - centre) * inverse
                squares[h * LANES + lane] = cell[SQUARES * width] * inverse * inverse * scales[h]
                cell += MOMENTS * width
        for i in range(CURVE_LANES):
            weights[i], squares[i] = min(weights[i], most), min(squares[i], most)
            means[i] = min(max(means[i], -far), far)
        for h in range(rows if held else 0):
            at = h * LANES
            take_out(held, self.query.held[h] * scales[h], weights + at, means + at, squares + at)
        for k in range(LANES):
            mean[k], variance[k] = 0.0, 1.0
        for h in range(rows):
            at = h * LANES
            for k in range(LANES):
                mean[k] += (means[at + k] - mean[k]) * (weights[at + k] / (weights[at + k] + pull))
                variance[k] = (squares[at + k] + variance[k]) / (weights[at + k] + one)
                curves[at + k] = mean[k]
                curves[CURVE_LANES + at + k] = one / (variance[k] + least)
                curves[2 * CURVE_LANES + at + k] = variance[k] + least
        take_logs(curves + 2 * CURVE_LANES, rows * LANES)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def distances(z: p_float, curve: p_float, out: p_float) -> cython.void:
    """Minus twice the log density, but for a constant."""
    own = cython.declare("float[LANES]")
    for k in range(LANES):
        gap: cython.float = z[k] - curve[k]
        own[k] = gap * gap * curve[CURVE_LANES + k] + curve[2 * CURVE_LANES + k]
    for k in range(LANES):
        out[k] = own[k]


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def take_out(
    z: p_float, w: cython.float, weights: p_float, means: p_float, squares: p_float
) -> cython.void:
    """Welford's update, backwards."""
    zero: cython.float = 0.0
    crumb: cython.float = 1e-3
    for k in range(LANES):
        left: cython.float = weights[k] - w
        share: cython.float = w / max(left, crumb * w + crumb * crumb)
        gap: cython.float = z[k] - means[k]
        is_left = left > crumb * w
        rest: cython.float = max(squares[k] - weights[k] * share * gap * gap, zero)
        means[k] -= share * gap
        weights[k], squares[k] = left if is_left else zero, rest if is_left else zero
