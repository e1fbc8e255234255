"""AdaptiveNB's means and variances, fenced against wild values."""

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_double
from cython.cimports.libc.math import sqrt
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.event import Value
from cython.cimports.onlinenb.core.likelihoods.gaussian import Gaussian
from cython.cimports.onlinenb.core.sizes import HORIZONS

from onlinenb.core.state import FencedState, require

FENCE = cython.declare(cython.double, 8.0)  # standard deviations
FIRST = cython.declare(Int, 12)  # values that come before a fence can be trusted


class FencedGaussian(Gaussian):
    """The feature's overall `centre` and `deviation` are measured only now and then, so that what
    is derived from them can be cached until the `revision` changes."""

    def __init__(self, classes: Classes, horizons: int) -> None:
        Gaussian.__init__(self, classes, horizons)
        self.fence = FENCE
        self.first: Any = []  # number, class and weight of each of the first values
        self.centre = self.deviation = 0.0
        self.seen = self.due = self.revision = 0
        self.set_scale()

    def changed(self) -> None:
        self.revision += 1

    def set_scale(self) -> cython.void:
        self.inverse = 1.0 / self.deviation if self.deviation > 1e-150 else 0.0
        self.reach = min(self.fence, 1e6) if self.first is None else 1e6

    def measure(self) -> cython.void:
        self.pool()
        self.centre, self.deviation = self.mean, sqrt(self.variance)
        self.due = self.seen + min(1 + self.seen // 8, 256)
        self.revision += 1
        self.set_scale()

    def fenced(self, x: float) -> float:
        if self.deviation == 0 or self.first is not None:
            return x
        reach = self.fence * self.deviation
        return min(max(x, self.centre - reach), self.centre + reach)

    def standardised(self, x: float) -> float:
        return min(max((x - self.centre) * self.inverse, -self.reach), self.reach)

    def learn(self, value: cython.pointer[Value], c: Int, w: p_double) -> None:
        """A lone wild value is learned at the fence. A run of them is real, and moves the fence."""
        x: float = value.number
        inside = self.fenced(x)
        if inside != x or self.fence > FENCE:
            self.fence = min(4 * self.fence, 1e250) if inside != x else max(0.8 * self.fence, FENCE)
            self.set_scale()
        self.add(inside, c, w)
        self.seen += 1
        if self.first is not None:
            self.first.append((x, c, w[0]))
            if len(self.first) >= FIRST:
                self.fence_first()
        if self.seen >= self.due or inside != x or (self.deviation == 0 and x != self.centre):
            self.measure()

    def fence_first(self) -> None:
        first, self.first, self.due = self.first, None, 0
        _, low, *_, high, _ = sorted([x for x, _, _ in first])
        low, high = low - 30 * (high - low), high + 30 * (high - low)
        if low == high or all([low <= x <= high for x, _, _ in first]):
            return
        self.table.view()[:] = 0
        w = cython.declare(cython.double[HORIZONS])
        for x, c, weight in first:
            self.clock.stored(c, weight, 0.0, w)
            self.add(min(max(x, low), high), c, w)

    def unlearn(self, value: cython.pointer[Value], c: Int, w: p_double) -> None:
        inside = cython.declare(Value)
        inside.number = self.fenced(value.number)
        Gaussian.unlearn(self, cython.address(inside), c, w)
        if self.first is not None and (value.number, c, w[0]) in self.first:
            self.first.remove((value.number, c, w[0]))
        self.measure()

    def regroup(self, places: Any) -> None:
        Gaussian.regroup(self, places)
        if self.first is not None:
            self.first = [(x, int(places[c]), w) for x, c, w in self.first if places[c] >= 0]
        self.measure()

    def merge(self, other: Any, merger: Any) -> None:
        Gaussian.merge(self, other, merger)
        self.first = None  # it is too late to learn them again
        self.seen = max(self.seen, cython.cast(FencedGaussian, other).seen)
        self.measure()

    def state(self) -> Any:
        moments = self.table.pieces(self.classes.count)
        first = None if self.first is None else list(self.first)
        return FencedState(
            moments, self.fence, first, self.seen, self.due, self.centre, self.deviation
        )

    def restore(self, state: Any, rows: int) -> None:
        require(type(state) is FencedState, "a number has statistics of another kind")
        self.load_moments(state.moments)
        self.first = None if state.first is None else list(state.first)
        for _, c, _ in self.first or ():
            require(c < self.classes.count, "a value belongs to no class")
        self.fence, self.seen, self.due = state.fence, state.seen, state.due
        self.centre, self.deviation = state.centre, state.deviation
        self.set_scale()
        if not self.due:
            self.measure()
