"""One feature cut into a few cells, with the recent values from which the cuts are chosen."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double
from cython.cimports.libc.math import NAN, isnan
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.table import address_of

from onlinenb.core.channel import Channel
from onlinenb.core.table import Table

# The .pxd sizes its arrays to match.
FINE = 16
GRIDS = 2
HISTORY = 1024
ABSENT = 16
UNUSED = 1e300  # a cut that no value reaches


class Axis:
    """Numbers are cut into 16 cells at recent quantiles. The 15 commonest categories have one each.

    Each of two grids groups the cells in 8. The second is shifted by half a step.
    """

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.cuts = Table(1, 1, FINE - 1)  # for categories, their vocabulary rows
        self.cuts.view()[:] = UNUSED
        self.history = Table(1, 1, HISTORY)
        self.history.view()[:] = NAN
        self.evenness = 0.0  # `unevenness` when last cut
        self.cell: int = ABSENT
        self.derive()

    def cell_of(self, x: float) -> Int:
        if isnan(x):
            return ABSENT
        cuts = self.cuts.data
        cell: Int = 0
        if self.channel.vocabulary is not None:
            while cell < FINE - 1 and cuts[cell] != x:
                cell += 1
            return cell
        cell += 8 if x > cuts[7] else 0
        cell += 4 if x > cuts[cell + 3] else 0
        cell += 2 if x > cuts[cell + 1] else 0
        cell += 1 if x > cuts[cell] else 0
        return cell

    def locate(self, stamp: Int) -> cython.void:
        """Find the cell of the event with this stamp."""
        if self.channel.stamp != stamp or not self.channel.scored:
            self.reading = NAN
        elif self.channel.vocabulary is None:
            self.reading = self.channel.number
        else:
            self.reading = self.channel.rows[0] if self.channel.size else NAN
        self.cell = self.cell_of(self.reading)

    def record(self, at: Int) -> cython.void:
        self.history.data[at] = self.reading
        self.cells[at] = self.cell

    def unevenness(self) -> float:
        """The chance that two recent values share a cell."""
        sizes = cython.declare(cython.int[17])
        memset(sizes, 0, 68)
        for i in range(HISTORY):
            sizes[self.cells[i]] += 1
        squares, present = 0.0, HISTORY - sizes[ABSENT]
        for cell in range(FINE):
            squares += sizes[cell] * sizes[cell]
        return squares / (present * present) if present > 0 else 0.0

    def recut(self, always: bool) -> bool:
        """Cut afresh, unless the values still spread about as well as they did."""
        if not always and self.unevenness() <= 2 * self.evenness < 1.9:
            return False
        before = self.cuts.state()
        self.cuts.view()[:] = UNUSED
        if self.channel.vocabulary is None:
            self.cut_numbers()
        else:
            values = self.history.view()
            rows, counts = np.unique(values[values == values], return_counts=True)
            common = rows[np.argsort(-counts, kind="stable")[: FINE - 1]]
            self.cuts.view()[0, 0, : len(common)] = common
        self.derive()
        self.evenness = self.unevenness()
        return self.cuts.state() != before

    def cut_numbers(self) -> None:
        values = np.sort(self.history.view()[0, 0])
        x = cython.cast(p_double, address_of(values))
        n: Int = HISTORY
        while n and isnan(x[n - 1]):
            n -= 1
        distinct: Int = 1
        for i in range(1, n):
            distinct += x[i] != x[i - 1]
        made: Int = 0
        start: Int = 0
        for i in range(1, n):
            if x[i] != x[i - 1] and made < FINE - 1:
                distinct -= 1
                if distinct < FINE - made or (i - start) * (FINE - made) >= n - start:
                    self.cuts.data[made] = 0.5 * (x[i] + x[i - 1])
                    made, start = made + 1, i

    def derive(self) -> None:
        """Work out the grids and the recent cells from the cuts."""
        self.cells: list[int]
        self.sides: list[int]
        self.groups: list[list[int]]
        used: Int = 1
        for cell in range(FINE - 1):
            used += self.cuts.data[cell] != UNUSED
        for grid in range(GRIDS):
            side: Int = min(used, 8)
            shift: Int = used // 16 if grid == 1 else 0
            for cell in range(FINE):
                group: Int = min(cell, side - 1)
                if self.channel.vocabulary is None:
                    group = (min(cell, used - 1) + shift) * side // used
                self.groups[grid][cell] = group
            self.sides[grid] = self.groups[grid][FINE - 1] + 1
        for i in range(HISTORY):
            self.cells[i] = self.cell_of(self.history.data[i])

    def copy_onto(self, channel: Channel) -> Axis:
        """This axis, for the same feature in a model that has merged this one's."""
        axis: Axis = Axis(channel)
        axis.restore(self.state())
        if channel.vocabulary is not None:
            rows = channel.vocabulary.merge(self.channel.vocabulary)
            channel.clear()
            for values in (axis.cuts.view(), axis.history.view()):
                known = (values >= 0) & (values < len(rows))
                values[known] = rows[values[known].astype(int)]
        axis.derive()
        return axis

    def state(self) -> list[Any]:
        return [self.cuts.state(), self.history.state(), self.evenness]

    def restore(self, state: list[Any]) -> None:
        self.cuts.restore(state[0], 1)
        self.history.view()[0, 0] = np.frombuffer(state[1], "<f8")
        self.evenness = state[2]
        self.derive()
