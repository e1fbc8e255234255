"""Numbers cut into cells as they arrive, then counted like categories."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double
from cython.cimports.libc.math import fabs, floor
from cython.cimports.libc.string import memcpy, memmove, memset
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.counts import Counts
from cython.cimports.onlinenb.core.table import Table
from cython.cimports.onlinenb.core.value import Value

CELLS = cython.declare(Int, 64)


@cython.cclass
class Binned(Counts):
    """Only occupied cells are kept, on the finest power-of-two grid that needs at most 64.

    So the cells do not depend on order, merge exactly and need no warm-up, and an outlier costs
    one. Up to 64 distinct values, each is its own cell.
    """

    edges: Table  # each row's lower edge, ascending
    grid: float  # 0 while values are kept exactly
    blurred: Table
    last: float  # the number last looked up, and where it belongs
    last_row: Int

    def __init__(self, classes: Classes, horizons: int) -> None:
        Counts.__init__(self, classes, horizons)
        self.edges = Table(0, 1, 1)
        self.blurred = self.new_table(1, horizons)
        self.last_row = -1

    def changed(self) -> None:
        self.last_row = -1
        self.touch()

    @cython.cfunc
    def edge_of(self, x: float) -> float:
        if fabs(x) >= self.grid * 9007199254740992.0:  # already a multiple of the grid
            return x
        cell = floor(x / self.grid)
        return -self.grid if cell == 0 and x < 0 else cell * self.grid

    @cython.cfunc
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

    @cython.cfunc
    def row_of(self, x: float) -> Int:
        """The occupied cell that holds `x`, or -1."""
        row = self.row_after(x) - 1
        if row >= 0 and (x == self.edges.data[row] or x < self.edges.data[row] + self.grid):
            return row
        return -1

    @cython.cfunc
    def learn(self, value: Value, c: Int, w: p_double) -> None:
        row = self.row_of(value.number)
        if row < 0:
            row = self.row_after(value.number)
            open_row(self.table, row)
            open_row(self.edges, row)
            self.edges.data[row] = self.edge_of(value.number)
            self.last_row = -1
        self.count_in(row, c, w)
        if self.table.rows > CELLS:
            self.regrid(self.edges.view().ravel(), self.table.view())

    @cython.cfunc
    def holds(self, value: Value, c: Int, w: float) -> Any:
        row = self.row_of(value.number)
        return row >= 0 and self.table.data[row * self.table.stride + c] >= w * (1 - 1e-9)

    @cython.cfunc
    def unlearn(self, value: Value, c: Int, w: p_double) -> None:
        row = self.row_of(value.number)
        if row >= 0:
            self.count_out(row, c, w, 1.0)
        if self.dead:
            self.regrid(self.edges.view().ravel(), self.table.view())

    @cython.cfunc
    def regrid(self, starts: Any, counts: Any) -> None:
        """Hold these cells, which are in order, on a grid just coarse enough."""
        self.edges.assign(starts.reshape(-1, 1, 1))
        self.table.assign(counts)
        while self.join_cells() > CELLS:
            if self.grid == 0:  # no finer grid could join any two
                self.grid = 2.0 ** np.floor(np.log2(np.diff(self.edges.view().ravel()).min()))
            else:
                self.grid *= 2
        self.dead = 0
        self.changed()

    @cython.cfunc
    def join_cells(self) -> Int:
        """Add up the rows that share a cell, and drop the empty ones."""
        edges, data, stride = self.edges.data, self.table.data, self.table.stride
        kept: Int = 0
        for row in range(self.table.rows):
            edge = self.edge_of(edges[row])
            if kept and edges[kept - 1] == edge:
                for i in range(stride):
                    data[(kept - 1) * stride + i] += data[row * stride + i]
            elif not self.is_dead(row):
                memmove(data + kept * stride, data + row * stride, 8 * stride)
                edges[kept] = edge
                kept += 1
        self.table.rows = self.edges.rows = kept
        return kept

    @cython.cfunc
    def blur(self, x: float) -> p_double:
        """The cell's counts and half of each neighbour's. An empty cell acts as the nearest."""
        edges, stride = self.edges.data, self.table.stride
        row = self.row_of(x)
        if row < 0:
            row = self.row_after(x)
            if row == self.edges.rows or (row and x - edges[row - 1] - self.grid <= edges[row] - x):
                row -= 1
        counts, out = self.table.data + row * stride, self.blurred.data
        memcpy(out, counts, 8 * stride)
        if row > 0 and edges[row] - edges[row - 1] == self.grid:
            for i in range(stride):
                out[i] += 0.5 * counts[i - stride]
        if row + 1 < self.edges.rows and edges[row + 1] - edges[row] == self.grid:
            for i in range(stride):
                out[i] += 0.5 * counts[i + stride]
        return out

    @cython.cfunc
    def prepare(self) -> None:
        smoothing = self.alpha * self.classes.gain[0] * self.distinct()
        spread = 2.0 if self.grid else 1.0  # blurring counts each number twice
        for c in range(self.classes.count):
            self.set_denominator(c, spread * self.totals.data[c] + smoothing)

    @cython.cfunc
    def score(self, value: Value, scores: p_double) -> None:
        if self.table.rows:
            self.ready(0)
            logs = self.work.data + 2 * self.work.width
            self.log_likelihoods(self.blur(value.number), logs)
            for c in range(self.classes.count):
                scores[c] += logs[c]

    @cython.cfunc
    def evidence(self, value: Value, rows: p_double) -> None:
        if self.table.rows:
            self.shrunk_evidence(self.blur(value.number), rows, 2.0 * self.alpha)

    def start_trusting(self, weight: float) -> None:
        self.trust.data[0] = 0.3 * weight  # cells need more events than a curve does

    def merge(self, other: Any, merger: Any) -> None:
        theirs: Binned = other
        self.grid = max(self.grid, theirs.grid)
        starts = np.concatenate([self.edges.view().ravel(), theirs.edges.view().ravel()])
        counts = np.concatenate([self.table.view(), merger.counts(theirs.table.view())])
        order = np.argsort(starts, kind="stable")
        self.totals.view()[:] += merger.counts(theirs.totals.view())
        self.regrid(starts[order], counts[order])

    def state(self) -> list[Any]:
        return [*Counts.state(self), self.edges.state(), self.grid]

    def restore(self, state: list[Any], rows: int) -> None:
        self.edges.restore(state[3], len(state[3]) // 8)
        self.grid = state[4]
        ascending = (np.diff(self.edges.view().ravel()) > 0).all()
        if not (ascending and 0 <= self.grid < 1e200 and self.edges.rows <= CELLS):
            raise ValueError("the bins are out of order")
        Counts.restore(self, state, self.edges.rows)


@cython.cfunc
def open_row(table: Table, row: Int) -> None:
    table.grow(table.rows + 1)
    start = table.data + row * table.stride
    memmove(start + table.stride, start, 8 * table.stride * (table.rows - 1 - row))
    memset(start, 0, 8 * table.stride)
