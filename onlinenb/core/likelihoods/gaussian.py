"""A bell curve for each class, by Welford's update in its weighted form (West 1979)."""

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_double, p_longlong
from cython.cimports.libc.math import INFINITY, NAN, fabs, isnan, log
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.event import Value
from cython.cimports.onlinenb.core.likelihoods.counts import subtract
from cython.cimports.onlinenb.core.likelihoods.gaussian import (
    CALM_VARIANCE,
    CENTRE,
    CURVE_ROWS,
    HEIGHT,
    MEAN,
    MOMENTS,
    PRECISION,
    SQUARES,
    TILE,
    VARIANCE,
    WEIGHT,
)
from cython.cimports.onlinenb.core.likelihoods.likelihood import Likelihood
from cython.cimports.onlinenb.core.storage.vocabulary import Vocabulary

from onlinenb.core.state import GaussianState, require


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def advance(cell: p_double, width: Int, x: float, w: float) -> float:
    """Gives what it added to the squares."""
    weight = cell[WEIGHT * width]
    delta, share = x - cell[MEAN * width], w / (weight + w)
    added: float = weight * share * delta * delta
    cell[WEIGHT * width] = weight + w
    cell[MEAN * width] += share * delta
    cell[SQUARES * width] += added
    return added


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def welford(cell: p_double, width: Int, x: float, w: float) -> cython.void:
    weight, squares = cell[WEIGHT * width], cell[SQUARES * width]
    # Subtracting so wild a value again would leave only rounding error.
    if advance(cell, width, x, w) > 1e6 * squares:
        cell[CALM_VARIANCE * width] = squares / weight


def advance_tile(cells: p_double, x: p_double, size: Int) -> cython.void:
    """One event in the moments of many features, which lie side by side. None is wild."""
    for t in range(size):
        advance(cells + t, TILE, x[t], 1.0)


@cython.cfunc
def absorb(cell: p_double, width: Int, other: p_double, its_width: Int, factor: float) -> None:
    """Chan, Golub and LeVeque (1979): learn another class at its mean, then add its spread."""
    weight = other[WEIGHT * its_width] * factor
    if weight < 0 and subtract(cell[WEIGHT * width], -weight) == 0:
        cell[WEIGHT * width] = cell[MEAN * width] = cell[SQUARES * width] = 0.0
    elif weight:
        welford(cell, width, other[MEAN * its_width], weight)
        cell[SQUARES * width] = max(
            cell[SQUARES * width] + other[SQUARES * its_width] * factor, 0.0
        )


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def log_density(x: float, mean: float, precision: float, height: float) -> float:
    return height - min((x - mean) * (x - mean) * precision, 1e290)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def set_curve(curve: p_double, width: Int, mean: float, variance: float) -> cython.void:
    curve[CENTRE * width] = mean
    if variance != curve[VARIANCE * width]:
        curve[VARIANCE * width] = variance
        curve[PRECISION * width] = 0.5 / variance
        curve[HEIGHT * width] = -0.5 * log(6.283185307179586 * variance)


class Gaussian(Likelihood):
    """`table` has a row for each horizon. Its blocks are weight, mean, summed squared deviation,
    and the variance from before the last wild value, for when that value is unlearned."""

    def __init__(self, classes: Classes, horizons: int = 1) -> None:
        Likelihood.__init__(self, classes, horizons)
        self.floor = classes.settings.variance_floor
        self.table = self.new_table(horizons, MOMENTS)
        self.curves = self.new_table(CURVE_ROWS, 1)  # the precision is 1 / (2 variance)
        self.gain_fitted = self.extra_fitted = self.ceiling = self.headroom = 0.0
        self.pending = -1  # while `stale`: the only class that has changed, if there is one
        self.stale = True

    def changed(self) -> None:
        self.stale, self.pending = True, -1

    def learn(self, value: cython.pointer[Value], c: Int, w: p_double) -> None:
        Gaussian.add(self, value.number, c, w)
        self.stale, self.pending = True, -1 if self.stale and self.pending != c else c

    def add(self, x: float, c: Int, w: p_double) -> cython.void:
        cell, width = self.table.data + c, self.table.width
        for h in range(self.horizons):
            welford(cell + h * MOMENTS * width, width, x, w[h])

    def learn_column(
        self, vocabulary: Vocabulary, x: p_double, c: p_longlong, w: p_double, n: Int
    ) -> None:
        start: Int = 0
        for end in range(1, n + 1):
            if end == n or c[end] != c[start]:
                self.learn_run(x + start, c[start], w + start, end - start)
                start = end
        self.changed()

    def learn_run(self, x: p_double, c: Int, w: p_double, n: Int) -> None:
        """Numbers of one class: their mean and spread in two passes, then merged in."""
        cell, width = self.table.data + c, self.table.width
        sums = cython.declare(cython.double[12])
        memset(sums, 0, 96)
        whole: Int = n - n % 4 if n >= 16 and w[0] > 0 else 0
        for i in range(0, whole, 4):
            for k in range(4):  # four sums, so that none waits for the last
                sums[k] += w[i + k]
                sums[4 + k] += w[i + k] * (x[i + k] - x[0])
        weight = sums[0] + sums[1] + sums[2] + sums[3]
        mean = x[0] + (sums[4] + sums[5] + sums[6] + sums[7]) / weight if whole else NAN
        if isnan(mean):
            whole = 0
        else:
            for i in range(0, whole, 4):
                for k in range(4):
                    sums[8 + k] += w[i + k] * (x[i + k] - mean) * (x[i + k] - mean)
            welford(cell, width, mean, weight)
            cell[SQUARES * width] += sums[8] + sums[9] + sums[10] + sums[11]
        for i in range(whole, n):
            if w[i] > 0 and not isnan(x[i]):
                welford(cell, width, x[i], w[i])

    def holds(self, value: cython.pointer[Value], c: Int, w: float) -> bool:
        held: float = self.table.data[c]
        return held >= w * (1 - 1e-9)

    def unlearn(self, value: cython.pointer[Value], c: Int, w: p_double) -> None:
        width = self.table.width
        for h in range(self.horizons):
            cell = self.table.data + h * self.table.stride + c
            left, delta = subtract(cell[WEIGHT * width], w[h]), value.number - cell[MEAN * width]
            if left == 0:
                cell[WEIGHT * width] = cell[MEAN * width] = cell[SQUARES * width] = cell[
                    CALM_VARIANCE * width
                ] = 0.0
                continue
            mean = cell[MEAN * width] - delta * w[h] / left
            squares = cell[SQUARES * width] - w[h] * delta * (value.number - mean)
            cell[SQUARES * width] = (
                squares
                if squares > 1e-13 * cell[SQUARES * width]
                else cell[CALM_VARIANCE * width] * left
            )
            cell[MEAN * width] = mean if fabs(mean) > 1e-14 * fabs(cell[MEAN * width]) else 0.0
            cell[WEIGHT * width] = left
        self.changed()

    def pool(self) -> cython.void:
        """The mean and variance of all classes together. Zero variance means no evidence."""
        cells, width = self.table.data, self.table.width
        weight = mean = squares = 0.0
        for c in range(self.classes.count):
            weight += cells[WEIGHT * width + c]
            mean += cells[WEIGHT * width + c] * cells[MEAN * width + c]
        share = 1.0 / weight if weight > 0 else 0.0
        mean *= share
        for c in range(self.classes.count):
            delta = cells[MEAN * width + c] - mean
            squares += cells[SQUARES * width + c] + cells[WEIGHT * width + c] * delta * delta
        self.mean, self.variance = mean, squares * share
        if self.variance <= max(1e-29 * mean * mean, 1e-280):
            self.variance = 0.0

    def fit_curves(self) -> cython.void:
        gain, extra = self.clock.gain, self.classes.extra_variance
        self.stale, self.gain_fitted, self.extra_fitted = False, gain, extra
        self.pool()
        self.ceiling, self.headroom = 0.0, INFINITY if self.variance else 0.0
        width = self.table.width
        for c in range(self.classes.count if self.variance else 0):
            cell, mean, variance = self.table.data + c, self.mean, self.variance
            self.refit(c)
            if cell[WEIGHT * width] > 0:
                least = (
                    max(self.floor * gain / (cell[WEIGHT * width] + gain), 1e-20) * self.variance
                )
                mean, variance = (
                    cell[MEAN * width],
                    max(cell[SQUARES * width] / cell[WEIGHT * width], least),
                )
            set_curve(self.curves.data + c, width, mean, variance + extra)

    def refit(self, c: Int) -> bool:
        """Whether the floor is still clear of every class, so that the others' curves stand.

        The pooled variance is at most `ceiling`, and no floor is reached below `headroom`.
        """
        cell, width, gain = self.table.data + c, self.table.width, self.gain_fitted
        own, gap = (
            cell[SQUARES * width] / max(cell[WEIGHT * width], 1e-300),
            cell[MEAN * width] - self.mean,
        )
        self.ceiling = max(self.ceiling, own + gap * gap + 1e-14 * self.mean * self.mean + 1e-250)
        self.headroom = min(self.headroom, own * min(cell[WEIGHT * width] + gain, 1e9))
        return self.ceiling * max(self.floor, 1.0) * gain * 1.001 < self.headroom

    def ready(self) -> cython.void:
        if self.gain_fitted != self.clock.gain or self.extra_fitted != self.classes.extra_variance:
            self.fit_curves()
        elif self.stale and self.pending >= 0 and Gaussian.refit(self, self.pending):
            cell, width = self.table.data + self.pending, self.table.width
            variance = cell[SQUARES * width] / cell[WEIGHT * width] + self.extra_fitted
            set_curve(self.curves.data + self.pending, width, cell[MEAN * width], variance)
            self.stale = False
        elif self.stale:
            self.fit_curves()

    def score(self, value: cython.pointer[Value], scores: p_double) -> None:
        Gaussian.ready(self)
        x, width, means = value.number, self.curves.width, self.curves.data
        precisions, heights = means + PRECISION * width, means + HEIGHT * width
        for c in range(self.classes.count if self.variance else 0):
            scores[c] += log_density(x, means[c], precisions[c], heights[c])

    def score_column(
        self, vocabulary: Vocabulary, x: p_double, scores: p_double, n: Int, gaps: bool
    ) -> None:
        self.ready()
        width, curves = self.curves.width, self.curves.data
        for c in range(self.classes.count if self.variance else 0):
            mean, precision = curves[c], curves[PRECISION * width + c]
            height = curves[HEIGHT * width + c]
            row = scores + c * n
            for i in range(n):
                if not (gaps and isnan(x[i])):
                    row[i] += log_density(x[i], mean, precision, height)

    def pooled_variance(self) -> float:
        self.pool()
        self.changed()
        return self.variance

    def fitted(self) -> Any:
        """Each class's mean and variance, as scored."""
        self.curves.view()[:] = 0
        self.fit_curves()
        if self.variance == 0:
            self.curves.view()[0] = self.mean
        return self.curves.view()[:2, 0, : self.classes.count].copy()

    def rescale(self, h: Int, first: Int, end: Int, factor: float) -> None:
        width = self.table.width
        for c in range(first, end if h < self.horizons else first):
            cell = self.table.data + h * self.table.stride + c
            # A class that has all but faded away keeps its curve.
            its = max(factor, 1e-60 / max(cell[WEIGHT * width], 1e-60)) if factor else 0.0
            cell[WEIGHT * width] *= its
            cell[SQUARES * width] *= its
        self.changed()

    def regroup(self, places: Any) -> None:
        """Classes that become one are first merged into the first of them."""
        width = self.table.width
        firsts: dict[int, int] = {}
        for k, place in enumerate(places.tolist()):
            first: Int = firsts.setdefault(place, k)
            for h in range(self.horizons if place >= 0 and first != k else 0):
                cells = self.table.data + h * self.table.stride
                absorb(cells + first, width, cells + cython.cast(Int, k), width, 1.0)
                self.table.view()[h, :, k] = 0.0
        Likelihood.regroup(self, places)
        self.curves.view()[:] = 0

    def weight(self) -> float:
        return float(self.table.view()[0, WEIGHT].sum())

    def merge(self, other: Any, merger: Any) -> None:
        theirs: Gaussian = other
        width, their_width = self.table.width, theirs.table.width
        columns = merger.columns.tolist()
        for h in range(self.horizons):
            factors = merger.factors[h].tolist()
            for k in range(len(columns)):
                c: Int = columns[k]
                factor: float = factors[c] if c >= 0 else 0.0
                cell = self.table.data + h * self.table.stride + c
                their = theirs.table.data + h * theirs.table.stride + k
                absorb(cell, width, their, their_width, factor)
        self.changed()

    def state(self) -> Any:
        return GaussianState(self.table.pieces(self.classes.count))

    def restore(self, state: Any, rows: int) -> None:
        require(type(state) is GaussianState, "a number has statistics of another kind")
        self.load_moments(state.moments)

    def load_moments(self, stored: Any) -> None:
        table, width = self.table, self.table.width
        table.load(stored, self.horizons, self.classes.count, -1e101, 1.7e308)
        for i in range(self.horizons * MOMENTS * width):
            if table.data[i] > 1e101 if i // width % MOMENTS == MEAN else table.data[i] < 0:
                raise ValueError("a weight, mean or variance is out of range")
        self.changed()
