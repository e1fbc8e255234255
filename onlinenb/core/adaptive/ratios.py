"""The evidence of a cell in a table of counts, which bins, categories and pairs share."""

import cython
from cython import Py_ssize_t as Int
from cython import p_const_double, p_float
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.adaptive.arithmetic import take_logs
from cython.cimports.onlinenb.core.adaptive.term import Query, Term
from cython.cimports.onlinenb.core.sizes import LANES


class Ratios(Term):
    """The log of how much likelier each class makes a value than it is overall.

    A class's share shrinks toward the class-blind one by 2α pseudo-events, so a class of which
    little is known says little. To observe: `clear`, `gather` each lane, and `finish`.
    """

    def __init__(self, query: Query, rows: Int) -> None:
        Term.__init__(self, query, rows)
        self.pseudo = min(max(2 * query.classes.settings.alpha, 1e-6), 1e20)

    def clear(self, rows: Int) -> cython.void:
        memset(self.evidence.data, 0, 4 * rows * self.classes.count * LANES)
        memset(self.query.scratch.data, 0, 4 * rows * self.classes.count * LANES)

    def gather(
        self, row: Int, lane: Int, h: Int, here: p_const_double, totals: p_const_double
    ) -> cython.void:
        """Each class's weight in the cell and in all cells, as stored at horizon `h`."""
        count, scales = self.classes.count, self.clock.scales.data + h * self.clock.scales.width
        cells = self.evidence.data + row * count * LANES + lane
        sums = self.query.scratch.data + row * count * LANES + lane
        for c in range(count):
            cells[c * LANES], sums[c * LANES] = here[c] * scales[c], totals[c] * scales[c]
        held = self.query.held_out
        if held >= 0:
            Ratios.hold_out(self, row, lane, h, here[held], totals[held])

    def gather_around(
        self,
        lane: Int,
        rows: Int,
        width: Int,
        below: p_const_double,
        here: p_const_double,
        above: p_const_double,
        totals: p_const_double,
    ) -> cython.void:
        """The same at each horizon, with half of each neighbouring cell added."""
        count, held = self.classes.count, self.query.held_out
        for h in range(rows):
            scales, at = self.clock.scales.data + h * self.clock.scales.width, h * width
            cells = self.evidence.data + h * count * LANES + lane
            sums = self.query.scratch.data + h * count * LANES + lane
            for c in range(count):
                cell: float = here[at + c] + 0.5 * (below[at + c] + above[at + c])
                cells[c * LANES], sums[c * LANES] = cell * scales[c], totals[at + c] * scales[c]
            if held >= 0:
                cell = here[at + held] + 0.5 * (below[at + held] + above[at + held])
                Ratios.hold_out(self, h, lane, h, cell, totals[at + held])

    def hold_out(self, row: Int, lane: Int, h: Int, here: float, total: float) -> cython.void:
        query = self.query
        at = (row * self.classes.count + query.held_out) * LANES + lane
        scale: float = self.clock.scales.data[h * self.clock.scales.width + query.held_out]
        self.evidence.data[at] = (here - query.held[h]) * scale
        query.scratch.data[at] = max(total - query.held[h], 0.0) * scale

    def finish(self, rows: Int) -> cython.void:
        step, cells, sums = self.classes.count * LANES, self.evidence.data, self.query.scratch.data
        for row in range(rows):
            shrink(cells + row * step, sums + row * step, self.classes.count, self.pseudo)
        take_logs(cells, rows * step)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def shrink(cells: p_float, sums: p_float, count: Int, pseudo: cython.float) -> cython.void:
    """Turn one row's counts into ratios."""
    in_cell = cython.declare("float[LANES]")
    in_all = cython.declare("float[LANES]")
    here = cython.declare("float[LANES]")
    total = cython.declare("float[LANES]")
    least: cython.float = 1e-15
    most: cython.float = 1e30
    spare: cython.float = 0.02  # so that a value that has all but faded away says nothing
    for k in range(LANES):
        in_cell[k], in_all[k] = spare, least
    for c in range(count):
        for k in range(LANES):
            here[k] = min(max(cells[c * LANES + k], least), most)
            total[k] = min(sums[c * LANES + k], most)
            in_cell[k], in_all[k] = in_cell[k] + here[k], in_all[k] + total[k]
        for k in range(LANES):
            cells[c * LANES + k] = here[k]
    for k in range(LANES):
        in_all[k], in_cell[k] = in_all[k] / in_cell[k], spare / in_cell[k]
    for c in range(count):
        for k in range(LANES):
            total[k] = min(sums[c * LANES + k], most)
            here[k] = (cells[c * LANES + k] * in_all[k] + pseudo + in_cell[k] * total[k]) / (
                total[k] + pseudo
            )
        for k in range(LANES):
            cells[c * LANES + k] = here[k]
