"""Numbers cut into cells as they arrive, then counted like categories."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython.cimports.libc.math import INFINITY, fabs, floor, log2, pow
from cython.cimports.libc.string import memmove, memset
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.event import Value
from cython.cimports.onlinenb.core.likelihoods.binned import Neighbourhood
from cython.cimports.onlinenb.core.likelihoods.counts import SCRATCH, Counts
from cython.cimports.onlinenb.core.storage.table import Table

from onlinenb.core.state import BinnedState, require

CELLS = cython.declare(Int, 64)


class Binned(Counts):
    """Only occupied cells are kept, on the finest power-of-two grid that needs at most 64.

    So the cells do not depend on order, merge exactly and need no warm-up, and an outlier costs
    one. Up to 64 distinct values, each is its own cell.
    """

    def __init__(self, classes: Classes, horizons: int = 1) -> None:
        Counts.__init__(self, classes, horizons, INFINITY)
        self.edges = Table(0, 1, 1)  # each row's lower edge, ascending
        self.grid = 0.0  # 0 while values are kept exactly
        self.blurred = self.new_table(2, horizons)  # scratch, and zeros
        self.last = 0.0  # the number last looked up, and where it belongs
        self.last_row: int = -1

    def changed(self) -> None:
        self.last_row = -1
        self.touch()

    def edge_of(self, x: float) -> float:
        if fabs(x) >= self.grid * 9007199254740992.0:  # already a multiple of the grid
            return x
        cell = floor(x / self.grid)
        return -self.grid if cell == 0 and x < 0 else cell * self.grid

    def row_after(self, x: float) -> Int:
        """How many cells start at or below `x`."""
        if x != self.last or self.last_row < 0:
            edges = self.edges.data
            low: Int = 0
            span = self.edges.rows
            while span > 1:
                half = span >> 1
                low += half if edges[low + half] <= x else 0
                span -= half
            self.last, self.last_row = x, low + (span > 0 and edges[low] <= x)
        return self.last_row

    def row_of(self, x: float) -> Int:
        """The occupied cell that holds `x`, or -1."""
        row = Binned.row_after(self, x) - 1
        if row >= 0 and (x == self.edges.data[row] or x < self.edges.data[row] + self.grid):
            return row
        return -1

    def learn(self, value: cython.pointer[Value], c: Int, w: cython.p_double) -> None:
        row = Binned.row_of(self, value.number)
        if row < 0:
            row = Binned.row_after(self, value.number)
            self.open_row(row)
            self.edges.data[row] = Binned.edge_of(self, value.number)
            self.last_row = -1
        self.count_in(row, c, w)
        if self.table.rows > CELLS:
            self.regrid()

    def open_row(self, row: Int) -> None:
        table: Table
        rows = self.table.rows
        for table in (self.table, self.edges):  # first, in case memory runs out
            table.grow(rows + 1)
            table.rows = rows
        for table in (self.table, self.edges):
            start = table.data + row * table.stride
            memmove(start + table.stride, start, 8 * table.stride * (rows - row))
            memset(start, 0, 8 * table.stride)
            table.rows = rows + 1
        self.cells.rows = rows + 1

    def holds(self, value: cython.pointer[Value], c: Int, w: float) -> Any:
        row = Binned.row_of(self, value.number)
        return row >= 0 and self.table.data[row * self.table.stride + c] >= w * (1 - 1e-9)

    def unlearn(self, value: cython.pointer[Value], c: Int, w: cython.p_double) -> None:
        row = Binned.row_of(self, value.number)
        if row >= 0:
            self.count_out(row, c, w, 1.0)
        if self.dead:
            self.regrid()

    def regrid(self) -> None:
        """Make the grid just coarse enough."""
        while self.join_cells() > CELLS:
            if self.grid == 0:  # no finer grid could join any two
                gap = INFINITY
                for row in range(1, self.edges.rows):
                    gap = min(gap, self.edges.data[row] - self.edges.data[row - 1])
                self.grid = pow(2.0, floor(log2(gap)))
            else:
                self.grid *= 2
        self.dead = 0
        self.changed()

    def join_cells(self) -> Int:
        """Add up the rows that share a cell, and drop the empty ones."""
        edges, data, stride = self.edges.data, self.table.data, self.table.stride
        kept: Int = 0
        for row in range(self.table.rows):
            edge = Binned.edge_of(self, edges[row])
            if kept and edges[kept - 1] == edge:
                for i in range(stride):
                    data[(kept - 1) * stride + i] += data[row * stride + i]
            elif not self.is_dead(row):
                memmove(data + kept * stride, data + row * stride, 8 * stride)
                edges[kept] = edge
                kept += 1
        memset(data + kept * stride, 0, 8 * stride * (self.table.rows - kept))
        self.table.rows = self.edges.rows = self.cells.rows = kept
        return kept

    def around(self, x: float) -> Any:
        """An empty cell acts as the nearest. There must be one."""
        rows = cython.declare(Neighbourhood)
        edges, stride = self.edges.data, self.table.stride
        row = Binned.row_of(self, x)
        if row < 0:
            row = Binned.row_after(self, x)
            if row == self.edges.rows or (row and x - edges[row - 1] - self.grid <= edges[row] - x):
                row -= 1
        rows.here = self.table.data + row * stride
        rows.below = rows.above = self.blurred.data + stride
        if row > 0 and edges[row] - edges[row - 1] == self.grid:
            rows.below = rows.here - stride
        if row + 1 < self.edges.rows and edges[row + 1] - edges[row] == self.grid:
            rows.above = rows.here + stride
        return rows

    def prepare(self) -> None:
        smoothing = self.alpha * self.clock.gain * self.distinct()
        spread = 2.0 if self.grid else 1.0  # blurring counts each number twice
        for c in range(self.classes.count):
            self.set_denominator(c, spread * self.totals.data[c] + smoothing)

    def score(self, value: cython.pointer[Value], scores: cython.p_double) -> None:
        """By the cell's counts, and half of each neighbour's."""
        if self.table.rows:
            self.ready(0)
            rows, counts, logs = self.around(value.number), self.blurred.data, self.line(SCRATCH)
            for c in range(self.classes.count):
                counts[c] = rows.here[c] + 0.5 * rows.below[c] + 0.5 * rows.above[c]
            self.log_likelihoods(counts, logs)
            for c in range(self.classes.count):
                scores[c] += logs[c]

    def merge(self, other: Any, merger: Any) -> None:
        theirs: Binned = other
        self.grid = max(self.grid, theirs.grid)
        starts = np.concatenate([self.edges.view().ravel(), theirs.edges.view().ravel()])
        counts = np.concatenate([self.table.view(), merger.counts(theirs.table.view())])
        order = np.argsort(starts, kind="stable")
        self.totals.view()[:] += merger.counts(theirs.totals.view())
        edges: Table = Table(0, 1, 1)
        edges.assign(starts[order].reshape(-1, 1, 1))
        self.table.assign(counts[order])
        self.edges = edges
        self.join_cells()
        table, totals = self.table.view(), self.totals.view()
        if merger.sign < 0:
            table[table < 1e-9 * totals] = 0
            totals[0] = table.sum(axis=0)
        self.regrid()

    def regroup(self, places: Any) -> None:
        Counts.regroup(self, places)
        self.regrid()

    def state(self) -> Any:
        return BinnedState(Counts.state(self), self.edges.dump(1), self.grid)

    def restore(self, state: Any, rows: int) -> None:
        require(type(state) is BinnedState, "a number has statistics of another kind")
        self.edges.load(state.edges, len(state.edges) // 8, 1, -1e201, 1e201)
        self.grid, edges = state.grid, self.edges.data
        require(self.edges.rows <= CELLS, "a number has too many bins")
        for row in range(1, self.edges.rows):
            if edges[row] <= edges[row - 1]:
                raise ValueError("the bins are out of order")
        Counts.restore(self, state.counts, self.edges.rows)
