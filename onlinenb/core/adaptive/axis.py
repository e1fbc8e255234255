"""One feature cut into a few cells, so that it can be paired with another."""

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_char, p_const_double, p_const_int
from cython.cimports.libc.math import isnan
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.onlinenb.core.adaptive.axis import ABSENT, ALONE, NOWHERE
from cython.cimports.onlinenb.core.event import NUMBER, Entry
from cython.cimports.onlinenb.core.sizes import AXIS_CELLS, AXIS_PLACES, GRIDS, SAMPLE_SIZE
from cython.cimports.onlinenb.core.storage.table import Table

from onlinenb.core.channel import Channel
from onlinenb.core.event import Event
from onlinenb.core.state import AxisState

UNUSED = cython.declare(cython.double, 1e300)  # a cut that no value reaches
PRUNED = cython.declare(cython.double, 0.5)  # the cut of a category that is gone: no row has it


def reading(event: Event, entry: cython.pointer[Entry]) -> float:
    """A number, or a category's row."""
    if entry.role == NUMBER:
        return entry.number  # type: ignore[no-any-return]
    return event.rows[entry.start] if entry.size else -1.0


class Axis:
    """Numbers are cut into 16 cells at recent quantiles. The 15 commonest categories have one each.

    Each of two grids groups the cells in 8. The second is shifted by half a step. The third
    keeps them all, for a number on its own. `cells` has the
    cell of each event in the sample, and `cell` and `group` are of the event at hand.
    """

    def __init__(self, channel: Channel) -> None:
        self.channel, self.is_numeric = channel, channel.vocabulary is None
        self.cuts: Any  # for categories, their vocabulary rows
        self.cells: Any
        self.sides: list[int]
        self.group: list[int]
        self.groups: list[cython.p_uchar]
        for cell in range(AXIS_CELLS):
            self.cuts[cell] = UNUSED
        memset(self.cells, ABSENT, SAMPLE_SIZE)
        self.evenness = 0.0  # `unevenness` when last cut
        self.cell: int = ABSENT
        self.entry = -1  # in the event at hand
        self.place = 0  # among the axes
        self.moved = False
        self.derive()

    def cell_of(self, x: float) -> Int:
        if isnan(x):
            return ABSENT
        cuts = self.cuts
        cell: Int = 0
        if not self.is_numeric:
            while cell < AXIS_CELLS - 1 and cuts[cell] != x:
                cell += 1
            return cell
        cell += 8 * (x > cuts[7])
        cell += 4 * (x > cuts[cell + 3])
        cell += 2 * (x > cuts[cell + 1])
        return cell + (x > cuts[cell])  # type: ignore[no-any-return]

    def locate(self, event: Event) -> cython.void:
        cell: Int = ABSENT
        if self.entry >= 0:
            cell = self.cell_of(reading(event, event.entries + self.entry))
        self.cell = cell
        for grid in range(GRIDS):
            self.group[grid] = self.groups[grid][cell]

    def unevenness(self, slots: p_const_int, n: Int) -> float:
        """The chance that two of these events share a cell."""
        sizes = cython.declare("int[AXIS_PLACES]")
        memset(sizes, 0, 4 * AXIS_PLACES)
        for i in range(n):
            sizes[self.cells[slots[i]]] += 1
        squares, present = 0.0, n - sizes[ABSENT]
        for cell in range(AXIS_CELLS):
            squares += sizes[cell] * sizes[cell]
        return squares / (present * present) if present > 0 else 0.0

    def cut(self, values: p_const_double, n: Int) -> cython.void:
        """Afresh, from sorted values with NaN last. Sets `moved`."""
        before = cython.declare(cython.double[AXIS_CELLS])
        memcpy(before, self.cuts, 8 * AXIS_CELLS)
        while n and isnan(values[n - 1]):
            n -= 1
        for cell in range(AXIS_CELLS):
            self.cuts[cell] = UNUSED
        if self.is_numeric:
            self.cut_numbers(values, n)
        else:
            self.cut_categories(values, n)
        self.moved = memcmp(before, self.cuts, 8 * AXIS_CELLS) != 0
        self.derive()

    def cut_numbers(self, x: p_const_double, n: Int) -> cython.void:
        distinct: Int = 1
        for i in range(1, n):
            distinct += x[i] != x[i - 1]
        made: Int = 0
        start: Int = 0
        for i in range(1, n):
            if x[i] != x[i - 1] and made < AXIS_CELLS - 1:
                distinct -= 1
                if distinct < AXIS_CELLS - made or (i - start) * (AXIS_CELLS - made) >= n - start:
                    self.cuts[made] = 0.5 * (x[i] + x[i - 1])
                    made, start = made + 1, i

    def cut_categories(self, x: p_const_double, n: Int) -> cython.void:
        """Commonest first, by insertion. The last place is a spare."""
        counts = cython.declare("Py_ssize_t[AXIS_CELLS]")
        memset(counts, 0, cython.sizeof(Int) * AXIS_CELLS)
        start: Int = 0
        for end in range(1, n + 1):
            if end == n or x[end] != x[start]:
                at: Int = AXIS_CELLS - 1
                while at and counts[at - 1] < end - start and x[start] >= 0:
                    counts[at], self.cuts[at] = counts[at - 1], self.cuts[at - 1]
                    at -= 1
                counts[at], self.cuts[at], start = end - start, x[start], end
        self.cuts[AXIS_CELLS - 1] = UNUSED

    def derive(self) -> cython.void:
        """Work out the grids from the cuts."""
        used: Int = 1
        for cell in range(AXIS_CELLS - 1):
            used += self.cuts[cell] != UNUSED
        for grid in range(GRIDS):
            side: Int = used if grid == ALONE else min(used, 8)
            shift: Int = used // AXIS_CELLS if grid == 1 else 0
            for cell in range(AXIS_CELLS):
                group: Int = min(cell, side - 1)
                if self.is_numeric:
                    group = (min(cell, used - 1) + shift) * side // used
                self.groups[grid][cell] = group
            self.groups[grid][ABSENT] = NOWHERE
            self.sides[grid] = self.groups[grid][AXIS_CELLS - 1] + 1

    def renumber(self, rows: Any) -> None:
        """Its categories have these new rows, or -1."""
        for cell in range(AXIS_CELLS - 1):
            if self.cuts[cell] != UNUSED:
                is_row = 0 <= self.cuts[cell] < len(rows) and self.cuts[cell] != PRUNED
                row = rows[cython.cast(Int, self.cuts[cell])] if is_row else -1
                self.cuts[cell] = row if row >= 0 else PRUNED

    def state(self) -> AxisState:
        cuts = cython.cast(p_char, self.cuts)[: 8 * (AXIS_CELLS - 1)]
        return AxisState(self.channel.field, self.channel.role, cuts, self.evenness)

    def restore(self, state: AxisState) -> None:
        cuts = Table(1, 1, AXIS_CELLS - 1)
        cuts.load(state.cuts, 1, AXIS_CELLS - 1, -UNUSED, UNUSED)
        memcpy(self.cuts, cuts.data, 8 * (AXIS_CELLS - 1))
        self.evenness = state.evenness
        self.derive()
