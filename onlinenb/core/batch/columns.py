"""A block of an array's rows, as contiguous columns that stay in the processor's cache."""

import cython
from cython import Py_ssize_t as Int
from cython import p_double, p_longlong
from cython.cimports.libc.string import memcpy

from onlinenb.core.batch.rows import Matrix
from onlinenb.core.storage.table import Table

TILE = cython.declare(Int, 8)  # columns in a cache line


class Columns:
    def __init__(self, rows: Matrix, most: Int) -> None:
        self.rows = rows
        self.tile = Table(TILE, 1, most + 8)  # the padding keeps columns out of one cache set
        self.places = Table(1, 1, most)
        self.order: p_longlong = cython.cast(p_longlong, self.places.data)  # each row's place

    def select(self, start: Int, size: Int) -> None:
        self.start, self.size, self.first, self.in_order = start, size, -TILE, True
        for i in range(size):
            self.order[i] = i

    def sort(self, c: p_longlong, w: p_double, classes: Int) -> None:
        """Put the block's rows, with their classes and weights, in runs of one class."""
        counters = Table(1, 1, classes + 1)
        starts = cython.cast(p_longlong, counters.data)
        for i in range(self.size):
            starts[c[i] + 1] += 1
        for k in range(classes):
            starts[k + 1] += starts[k]
        for i in range(self.size):
            self.order[i] = starts[c[i]]
            self.tile.data[starts[c[i]]] = w[i]
            starts[c[i]] += 1
        memcpy(w, self.tile.data, 8 * self.size)
        for k in range(classes):
            for at in range(starts[k - 1] if k else 0, starts[k]):
                c[at] = k
        self.in_order = False

    def column(self, j: Int) -> p_double:
        """Valid until another is asked for. Quickest from left to right."""
        rows, order, size, out = self.rows, self.order, self.size, self.tile.data
        x = rows.data + self.start * rows.row_step + j * rows.column_step
        if rows.row_step == 1:
            for i in range(0 if self.in_order else size):
                out[order[i]] = x[i]
            return x if self.in_order else out
        step, stride = rows.row_step, self.tile.stride
        if not self.first <= j < self.first + TILE:
            self.first, count = j, min(TILE, rows.width - j)
            for i in range(size):
                row, place = x + i * step, out + order[i]
                if count == 8:
                    for k in range(8):
                        place[k * stride] = row[k]
                else:
                    for k in range(count):
                        place[k * stride] = row[k]
        return out + (j - self.first) * stride
