"""AdaptiveNB's Gaussian: fenced against wild values, shrunk when young, with a learned slope."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_double
from cython.cimports.libc.math import sqrt
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.counts import take_logs
from cython.cimports.onlinenb.core.gaussian import Gaussian
from cython.cimports.onlinenb.core.likelihood import Likelihood
from cython.cimports.onlinenb.core.table import Table
from cython.cimports.onlinenb.core.value import Value

FENCE = cython.declare(cython.double, 8.0)  # standard deviations
FIRST = cython.declare(Int, 12)  # values that come before a fence can be trusted
CLIP = cython.declare(cython.double, 10.0)  # nats below the best class


@cython.final
@cython.cclass
class Bell(Gaussian):
    fence: float
    first: list[list[float]]  # number, class and weight of each of the first values
    slopes: Table  # a weight for each class on the standardised value, and its squared gradients
    z: float

    def __init__(self, classes: Classes, horizons: int) -> None:
        Gaussian.__init__(self, classes, horizons)
        self.fence = FENCE
        self.first = []
        self.slopes = self.new_table(2, 1)

    @cython.cfunc
    def fenced(self, x: float) -> float:
        if self.stale:
            self.pool()
            self.stale = False
        if self.variance == 0 or len(self.first) < FIRST:
            return x
        reach = self.fence * sqrt(self.variance)
        return min(max(x, self.mean - reach), self.mean + reach)

    @cython.cfunc
    def learn(self, value: Value, c: Int, w: p_double) -> None:
        """A lone wild value is learned at the fence. A run of them is real, and moves the fence."""
        x = value.number
        value.number = self.fenced(x)
        self.fence = 4 * self.fence if value.number != x else max(0.8 * self.fence, FENCE)
        Gaussian.learn(self, value, c, w)
        if len(self.first) < FIRST:
            self.first.append([x, c, w[0]])
            if len(self.first) == FIRST:
                self.fence_first(value)
        value.number = x

    @cython.cfunc
    def fence_first(self, value: Value) -> None:
        _, low, *_, high, _ = sorted([x for x, _, _ in self.first])
        low, high = low - 30 * (high - low), high + 30 * (high - low)
        if low == high or all(low <= x <= high for x, _, _ in self.first):
            return
        self.table.view()[:] = 0
        w = cython.declare(cython.double[3])
        for x, c, weight in self.first:
            for h in range(3):
                w[h] = weight * self.classes.gain[h]
            value.number = min(max(x, low), high)
            Gaussian.learn(self, value, int(c), w)

    @cython.cfunc
    def unlearn(self, value: Value, c: Int, w: p_double) -> None:
        x = value.number
        value.number = self.fenced(x)
        Gaussian.unlearn(self, value, c, w)
        value.number = x

    @cython.cfunc
    def evidence(self, value: Value, rows: p_double) -> None:
        """Each horizon's curve shrinks toward the one before it, the first toward the pool's."""
        x = self.fenced(value.number)
        self.z = 0.0
        if self.variance == 0:
            return
        self.z = min(max((x - self.mean) / sqrt(self.variance), -3.0), 3.0)
        count, width = self.classes.count, self.table.width
        gains, distances, least = self.classes.gain, self.curves.data, 1e-4 * self.variance
        for c in range(count):
            mean, variance = self.mean, self.variance
            for h in range(3):
                cell = self.table.data + 4 * h * width + c
                mean += (cell[width] - mean) * (cell[0] / (cell[0] + 0.06 * gains[h]))
                variance = (cell[2 * width] + gains[h] * variance) * (1.0 / (cell[0] + gains[h]))
                rows[h * width + c] = variance + least
                distances[h * width + c] = (x - mean) * (x - mean) / (variance + least)
        take_logs(rows, 3 * width)
        weights = self.classes.weights.data
        for h in range(3):
            row, best = rows + h * width, 1e300
            for c in range(count):
                row[c] += min(distances[h * width + c], 1e300)
                best = min(best, row[c] if weights[c] > 0 else 1e300)
            for c in range(count):  # real tails are heavier than a bell curve's
                row[c] = min(max(0.5 * (best - row[c]), -CLIP), 0.0)

    @cython.cfunc
    def weigh(self, value: Value, scores: p_double) -> None:
        Likelihood.weigh(self, value, scores)
        for c in range(self.classes.count):
            scores[c] += self.z * self.slopes.data[c]

    @cython.cfunc
    def train(self, value: Value, residual: p_double, rate: float) -> None:
        Likelihood.train(self, value, residual, rate)
        slopes, squares = self.slopes.data, self.slopes.data + self.slopes.width
        for c in range(self.classes.count):
            gradient = residual[c] * self.z
            squares[c] = 0.999 * squares[c] + gradient * gradient
            slopes[c] += 1.7 * rate * gradient / sqrt(squares[c] + 1.0)

    def damp(self) -> None:
        Likelihood.damp(self)
        for c in range(self.classes.count):
            self.slopes.data[c] *= 0.7

    def start_over(self, kept: float) -> None:
        Likelihood.start_over(self, kept)
        self.slopes.view()[:] *= kept

    def start_trusting(self, weight: float) -> None:
        self.trust.data[0] = 0.6 * weight

    def blend(self, other: Likelihood, merger: Any, share: float) -> None:
        Likelihood.blend(self, other, merger, share)
        theirs: Bell = cython.cast(Bell, other)
        slopes = self.slopes.view()
        slopes += share * (merger.aligned(theirs.slopes.view()) - slopes)
        self.first = [[0.0, 0.0, 0.0]] * FIRST  # it is too late to learn them again

    def state(self) -> list[Any]:
        return [*Gaussian.state(self), self.slopes.state(), self.fence, list(self.first)]

    def restore(self, state: list[Any], rows: int) -> None:
        Gaussian.restore(self, state, rows)
        self.slopes.restore(state[2], 2)
        self.fence, self.first = state[3], [[float(v) for v in seen] for seen in state[4]]
        if not all(0 <= c < self.classes.count for _, c, _ in self.first):
            raise ValueError("a value belongs to no class")
