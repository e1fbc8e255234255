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
    def __init__(self, classes: Classes, first: Axis, second: Axis, grid: int) -> None:
        if not 0 <= grid < GRIDS:
            raise ValueError("a pair has no such grid")
        Counts.__init__(self, classes, 1)
        self.first, self.second, self.grid = first, second, grid
        self.row = -1  # of the event at hand
        self.clear()

    def clear(self) -> None:
        self.table.assign(self.table.view()[:0])
        self.table.grow(self.first.sides[self.grid] * self.second.sides[self.grid])
        self.totals.view()[:] = 0

    def replay(self, first: Axis, second: Axis, outcomes: Table, events: Int) -> None:
        """Count the recent events that these axes, which are cut as ours, have recorded."""
        for at in range(min(events, HISTORY)):
            outcome = outcomes.data + 4 * at
            row = row_of(self.first, self.second, self.grid, first.cells[at], second.cells[at])
            if row >= 0:
                self.count_in(row, cython.cast(Int, outcome[0]), outcome + 1)

    def usefulness(self) -> float:
        """About how much the loss would rise without it (LeCun et al. 1990)."""
        weight: float = self.trust.data[0]
        squares: float = self.trust.data[1]
        return max(weight, 0.0) * weight * squares
