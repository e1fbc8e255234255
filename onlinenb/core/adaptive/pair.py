"""Two features, counted as one category over a coarse grid."""

from __future__ import annotations

import cython
from cython import Py_ssize_t as Int
from cython.cimports.onlinenb.core.adaptive.axis import ABSENT, GRIDS, HISTORY, Axis
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.counts import Counts
from cython.cimports.onlinenb.core.table import Table


def row_of(first: Axis, second: Axis, grid: Int, a: Int, b: Int) -> Int:
    """Where the two axes' cells meet, or -1."""
    if a == ABSENT or b == ABSENT:
        return -1
    return first.groups[grid][a] * second.sides[grid] + second.groups[grid][b]


class Pair(Counts):
    def __init__(self, classes: Classes, first: Axis, second: Axis, grid: int, fades: int) -> None:
        """It keeps one horizon: the middle one if it `fades`, or else the longest."""
        if not (0 <= grid < GRIDS and fades in (0, 1)):
            raise ValueError("a pair has no such grid")
        Counts.__init__(self, classes, 1)
        self.first, self.second, self.grid = first, second, grid
        self.first_horizon = fades
        self.row = -1  # of the event at hand
        self.clear()

    def clear(self) -> None:
        self.table.assign(self.table.view()[:0])
        self.table.grow(self.first.sides[self.grid] * self.second.sides[self.grid])
        self.totals.view()[:] = 0

    def replay(self, first: Axis, second: Axis, outcomes: Table, events: Int) -> None:
        """Count the recent events that these axes, which are cut as ours, have recorded."""
        gain, fading = (
            self.classes.gain[self.first_horizon],
            1 / self.classes.growth[self.first_horizon],
        )
        for age in range(min(events, HISTORY)):
            at = (events - 1 - age) & (HISTORY - 1)
            row = row_of(self.first, self.second, self.grid, first.cells[at], second.cells[at])
            weight: float = outcomes.data[4 * at + 1] * gain
            gain *= fading
            if row >= 0:
                self.count_in(row, cython.cast(Int, outcomes.data[4 * at]), cython.address(weight))

    def rescale(self, h: int, factor: float) -> None:
        if h == self.first_horizon:
            Counts.rescale(self, 0, factor)

    def usefulness(self) -> float:
        """About how much the loss would rise without it (LeCun et al. 1990)."""
        weight: float = self.trust.data[0]
        squares: float = self.trust.data[1]
        return max(weight, 0.0) * weight * squares
