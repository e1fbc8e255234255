"""A bell curve for each class, by Welford's update in its weighted form (West 1979)."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double, p_longlong
from cython.cimports.libc.math import INFINITY, NAN, fabs, isnan, log
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.counts import subtract
from cython.cimports.onlinenb.core.likelihood import Likelihood
from cython.cimports.onlinenb.core.value import Value


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def welford(cell: p_double, width: Int, x: float, w: float) -> cython.void:
    weight, squares = cell[0], cell[2 * width]
    delta, share = x - cell[width], w / (weight + w)
    added = weight * share * delta * delta
    if added > 1e6 * squares:  # subtracting this again would leave only rounding error
        cell[3 * width] = squares / weight
    cell[0] = weight + w
    cell[width] += share * delta
    cell[2 * width] = squares + added


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def log_density(x: float, mean: float, precision: float, height: float) -> float:
    return height - min((x - mean) * (x - mean) * precision, 1e290)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def set_curve(curve: p_double, width: Int, mean: float, variance: float) -> cython.void:
    curve[0] = mean
    if variance != curve[width]:
        curve[width] = variance
        curve[2 * width] = 0.5 / variance
        curve[3 * width] = -0.5 * log(6.283185307179586 * variance)


class Gaussian(Likelihood):
    """`table` has a row for each horizon. Its blocks are weight, mean, summed squared deviation,
    and the variance from before the last wild value, for when that value is unlearned."""

    def __init__(self, classes: Classes, horizons: int) -> None:
        Likelihood.__init__(self, classes, horizons)
        self.floor = classes.settings.variance_floor
        self.table = self.new_table(horizons, 4)
        self.curves = self.new_table(4, 1)  # mean, variance, 1 / (2 variance), log of the height
        self.gain_fitted = self.extra_fitted = self.ceiling = self.headroom = 0.0
        self.pending = -1  # while `stale`: the only class that has changed, if there is one
        self.stale = True

    def changed(self) -> None:
        self.stale, self.pending = True, -1

    def learn(self, value: Value, c: Int, w: p_double) -> None:
        table = self.table
        for h in range(self.horizons):
            welford(table.data + h * table.stride + c, table.width, value.number, w[h])
        self.stale, self.pending = True, -1 if self.stale and self.pending != c else c

    def learn_column(self, value: Value, x: p_double, c: p_longlong, w: p_double, n: Int) -> None:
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
            cell[2 * width] += sums[8] + sums[9] + sums[10] + sums[11]
        for i in range(whole, n):
            if w[i] > 0 and not isnan(x[i]):
                welford(cell, width, x[i], w[i])

    def holds(self, value: Value, c: Int, w: float) -> bool:
        held: float = self.table.data[c]
        return held >= w * (1 - 1e-9)

    def unlearn(self, value: Value, c: Int, w: p_double) -> None:
        width = self.table.width
        for h in range(self.horizons):
            cell = self.table.data + h * self.table.stride + c
            left, delta = subtract(cell[0], w[h]), value.number - cell[width]
            if left == 0:
                cell[0] = cell[width] = cell[2 * width] = cell[3 * width] = 0.0
                continue
            mean = cell[width] - delta * w[h] / left
            squares = cell[2 * width] - w[h] * delta * (value.number - mean)
            cell[2 * width] = (
                squares if squares > 1e-13 * cell[2 * width] else cell[3 * width] * left
            )
            cell[width] = mean if fabs(mean) > 1e-14 * fabs(cell[width]) else 0.0
            cell[0] = left
        self.changed()

    def pool(self) -> cython.void:
        """The mean and variance of all classes together. Zero variance means no evidence."""
        cells, width = self.table.data, self.table.width
        weight = mean = squares = 0.0
        for c in range(self.classes.count):
            weight += cells[c]
            mean += cells[c] * cells[width + c]
        share = 1.0 / weight if weight > 0 else 0.0
        mean *= share
        for c in range(self.classes.count):
            delta = cells[width + c] - mean
            squares += cells[2 * width + c] + cells[c] * delta * delta
        self.mean, self.variance = mean, squares * share
        if self.variance <= max(1e-29 * mean * mean, 1e-280):
            self.variance = 0.0

    def fit_curves(self) -> cython.void:
        gain, extra = self.classes.gain[0], self.classes.extra_variance
        self.stale, self.gain_fitted, self.extra_fitted = False, gain, extra
        self.pool()
        self.ceiling, self.headroom = 0.0, INFINITY if self.variance else 0.0
        width = self.table.width
        for c in range(self.classes.count if self.variance else 0):
            cell, mean, variance = self.table.data + c, self.mean, self.variance
            self.refit(c)
            if cell[0] > 0:
                least = max(self.floor * gain / (cell[0] + gain), 1e-20) * self.variance
                mean, variance = cell[width], max(cell[2 * width] / cell[0], least)
            set_curve(self.curves.data + c, width, mean, variance + extra)

    def refit(self, c: Int) -> bool:
        """Whether the floor is still clear of every class, so that the others' curves stand.

        The pooled variance is at most `ceiling`, and no floor is reached below `headroom`.
        """
        cell, width, gain = self.table.data + c, self.table.width, self.gain_fitted
        own, gap = cell[2 * width] / max(cell[0], 1e-300), cell[width] - self.mean
        self.ceiling = max(self.ceiling, own + gap * gap + 1e-14 * self.mean * self.mean + 1e-250)
        self.headroom = min(self.headroom, own * min(cell[0] + gain, 1e9))
        return self.ceiling * max(self.floor, 1.0) * gain * 1.001 < self.headroom

    def ready(self) -> cython.void:
        if (
            self.gain_fitted != self.classes.gain[0]
            or self.extra_fitted != self.classes.extra_variance
        ):
            self.fit_curves()
        elif self.stale and self.pending >= 0 and self.refit(self.pending):
            cell, width = self.table.data + self.pending, self.table.width
            variance = cell[2 * width] / cell[0] + self.extra_fitted
            set_curve(self.curves.data + self.pending, width, cell[width], variance)
            self.stale = False
        elif self.stale:
            self.fit_curves()

    def score(self, value: Value, scores: p_double) -> None:
        self.ready()
        x, width, means = value.number, self.curves.width, self.curves.data
        for c in range(self.classes.count if self.variance else 0):
            scores[c] += log_density(x, means[c], means[2 * width + c], means[3 * width + c])

    def score_column(self, value: Value, x: p_double, scores: p_double, n: Int, gaps: bool) -> None:
        self.ready()
        width, curves = self.curves.width, self.curves.data
        for c in range(self.classes.count if self.variance else 0):
            mean, precision, height = curves[c], curves[2 * width + c], curves[3 * width + c]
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

    def rescale(self, h: int, factor: float) -> None:
        if h >= self.horizons:
            return
        weights, _, squares, _ = self.table.view()[h]
        # A class that has all but faded away keeps its curve.
        factors = np.maximum(factor, 1e-60 / np.maximum(weights, 1e-60)) if factor else 0.0
        weights *= factors
        squares *= factors
        self.changed()

    def merge(self, other: Any, merger: Any) -> None:
        """Chan, Golub and LeVeque (1979): learn a class at its mean, then add its spread."""
        theirs: Gaussian = other
        width, their_width = self.table.width, theirs.table.width
        columns = merger.columns.tolist()
        for h in range(self.horizons):
            factor: float = merger.factors[h]
            for k in range(len(columns)):
                c: Int = columns[k]
                cell = self.table.data + h * self.table.stride + c
                their = theirs.table.data + h * theirs.table.stride + k
                if their[0] * factor > 0:
                    welford(cell, width, their[their_width], their[0] * factor)
                    cell[2 * width] += their[2 * their_width] * factor
        self.changed()

    def restore(self, state: list[Any], rows: int) -> None:
        Likelihood.restore(self, state, rows)
        if self.table.view()[:, [0, 2, 3]].min() < 0:
            raise ValueError("a weight or variance is negative")
