"""Two features, counted as one category over a coarse grid; or one number, over a finer one."""

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_const_int
from cython.cimports.onlinenb.core.adaptive.axis import ALONE

from onlinenb.core.adaptive.axis import Axis
from onlinenb.core.adaptive.sample import Sample
from onlinenb.core.storage.table import Table


class Pair:
    """It counts at one horizon. `counts` has a row for each of its `cells`, then their total."""

    def __init__(self, first: Axis, second: Axis, grid: Int, horizon: Int, width: Int) -> None:
        self.first, self.second, self.grid, self.horizon = first, second, grid, horizon
        self.here: Any = cython.NULL  # the row of the event at hand, if it has one
        self.clear(width)

    def clear(self, width: Int) -> None:
        side = 0 if self.grid == ALONE else self.second.sides[self.grid]
        cells = self.first.sides[self.grid] * (side or 1)
        self.counts = Table(cells + 1, 1, width)
        self.cells, self.side = cells, side

    def replay(self, sample: Sample, slots: p_const_int) -> cython.void:
        """Count the sample's events, whose cells the axes hold."""
        counts, width = self.counts.data, self.counts.width
        across: cython.p_uchar = self.first.groups[self.grid]
        down: cython.p_uchar = self.second.groups[self.grid]
        firsts: cython.p_uchar = self.first.cells
        seconds: cython.p_uchar = self.second.cells
        members, side, cells, h = sample.members, self.side, self.cells, self.horizon
        for i in range(sample.size):
            slot = slots[i]
            row: Int = across[firsts[slot]] * side + down[seconds[slot]]
            if row < cells:
                counts[row * width + members[slot].label] += members[slot].stored[h]
        totals = counts + self.cells * width
        for c in range(width):
            totals[c] = 0.0
        for row in range(self.cells):
            for c in range(width):
                totals[c] += counts[row * width + c]
