"""A bell curve for each class, by Welford's update in its weighted form (West 1979)."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double, p_longlong
from cython.cimports.libc.math import fabs, isnan, log
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.counts import subtract
from cython.cimports.onlinenb.core.likelihood import Likelihood
from cython.cimports.onlinenb.core.table import Table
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


class Gaussian(Likelihood):
    """`table` has a row for each horizon. Its blocks are weight, mean, summed squared deviation,
    and the variance from before the last wild value, for when that value is unlearned."""

    def __init__(self, classes: Classes, horizons: int) -> None:
        Likelihood.__init__(self, classes, horizons)
        self.floor = classes.settings.variance_floor
        self.table = self.new_table(horizons, 4)
        self.curves = self.new_table(4, 1)  # mean, variance, 1 / (2 variance), log of the height
        self.gain_fitted = self.extra_fitted = 0.0
        self.stale = True

    def changed(self) -> None:
        self.stale = True

    def learn(self, value: Value, c: Int, w: p_double) -> None:
        for h in range(self.horizons):
            cell = self.table.data + h * self.table.stride + c
            welford(cell, self.table.width, value.number, w[h])
        self.stale = True

    def learn_column(
        self, value: Value, x: p_double, step: Int, c: p_longlong, w: p_double, n: Int
    ) -> None:
        cells, width = self.table.data, self.table.width
        for i in range(n):
            if w[i] > 0 and not isnan(x[i * step]):
                welford(cells + c[i], width, x[i * step], w[i])
        self.stale = True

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
            cell[2 * width] = squares if squares > 1e-13 * cell[2 * width] else cell[3 * width] * left
            cell[width] = mean if fabs(mean) > 1e-14 * fabs(cell[width]) else 0.0
            cell[0] = left
        self.stale = True

    def pool(self) -> None:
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

    def fit_curves(self) -> None:
        gain, extra = self.classes.gain[0], self.classes.extra_variance
        if not self.stale and self.gain_fitted == gain and self.extra_fitted == extra:
            return
        self.stale, self.gain_fitted, self.extra_fitted = False, gain, extra
        self.pool()
        if self.variance == 0:
            return
        width = self.table.width
        for c in range(self.classes.count):
            cell, curve = self.table.data + c, self.curves.data + c
            curve[0], variance = self.mean, self.variance
            if cell[0] > 0:
                curve[0] = cell[width]
                least = max(self.floor * gain / (cell[0] + gain), 1e-20) * self.variance
                variance = max(cell[2 * width] / cell[0], least)
            variance += extra
            if variance != curve[width]:
                curve[width] = variance
                curve[2 * width] = 0.5 / variance
                curve[3 * width] = -0.5 * log(6.283185307179586 * variance)

    def score(self, value: Value, scores: p_double) -> None:
        self.score_column(value, cython.address(value.number), 1, scores, 1)

    def score_column(self, value: Value, x: p_double, step: Int, scores: p_double, n: Int) -> None:
        self.fit_curves()
        if self.variance == 0:
            return
        count, width, means = self.classes.count, self.curves.width, self.curves.data
        precisions, heights = means + 2 * width, means + 3 * width
        for i in range(n):
            number, row = x[i * step], scores + i * count
            if not isnan(number):
                for c in range(count):
                    row[c] += log_density(number, means[c], precisions[c], heights[c])

    def pooled_variance(self) -> float:
        self.pool()
        return self.variance

    def fitted(self) -> Any:
        """Each class's mean and variance, as scored."""
        self.curves.view()[:] = 0
        self.stale = True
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
        self.stale = True

    def merge(self, other: Any, merger: Any) -> None:
        """Chan, Golub and LeVeque (1979): a class's events, learned at their mean, and their spread."""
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
        self.stale = True

    def restore(self, state: list[Any], rows: int) -> None:
        Likelihood.restore(self, state, rows)
        if self.table.view()[:, [0, 2, 3]].min() < 0:
            raise ValueError("a weight or variance is negative")
