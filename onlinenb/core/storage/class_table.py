"""A number or two for each token and class, in memory that follows the pairs really seen."""

from collections.abc import Iterator
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_char, p_const_double, p_const_int, p_double, p_int, p_ushort
from cython.cimports.cpython.mem import PyMem_Calloc, PyMem_Free, PyMem_Realloc
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.onlinenb.core.storage.class_table import Row
from cython.cimports.onlinenb.core.storage.table import address_of

from onlinenb.core.classes import Classes
from onlinenb.core.state import PIECE_BYTES, Pieces, require
from onlinenb.core.storage.table import OUT_OF_RANGE, WRONG_SIZE, Table

FEW = cython.declare(Int, 4)  # classes, for which a list would be no smaller
OVERHEAD = cython.declare(Int, 24)  # bytes for a list's pointer, and what the allocator adds
# A faded count stops here: still seen, and clear of slow subnormal arithmetic.
TINY = cython.declare(cython.double, 1e-150)


def fade(counts: p_double, rows: Int, stride: Int, size: Int, factor: float) -> cython.void:
    """Multiply the first `size` numbers of each row."""
    for row in range(rows):
        for at in range(row * stride, row * stride + size):
            if counts[at] != 0:
                faded = counts[at] * factor
                counts[at] = faded if fabs(faded) >= TINY else TINY if factor else 0.0


def list_size(size: Int, blocks: Int) -> Int:
    """In bytes. A list is its size, its classes in order, and from the next multiple of eight
    bytes their numbers, block by block."""
    return 8 * (size // 4 + 1 + size * blocks)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def cells_of(its: p_ushort) -> p_double:
    return cython.cast(p_double, its) + (its[0] // 4 + 1)  # type: ignore[no-any-return]


class ClassTable:
    """Rows × blocks × classes. It starts `dense`, which is quickest. Once that would take more
    than `dense_share` of the budget, it is packed: each row becomes a list of the classes that it
    has met, and `dense` is one spare row. A list with most of the classes takes them all.

    Which form it has changes no number. It tells the budget of all that it gains.
    """

    def __init__(self, classes: Classes, blocks: Int, dense_share: float) -> None:
        self.classes, self.blocks, self.dense_share = classes, blocks, dense_share
        self.dense = Table(0, blocks, classes.width)
        self.rows = self.room = self.list_bytes = 0

    def __dealloc__(self) -> None:
        for i in range(self.rows if self.lists else 0):
            PyMem_Free(self.lists[i])
        PyMem_Free(self.lists)

    @property
    def is_packed(self) -> bool:
        return bool(self.lists != cython.NULL)

    def row(self, i: Int, row: cython.pointer[Row]) -> cython.void:
        row.classes = cython.NULL
        if not self.lists:
            row.cells = self.dense.data + i * self.dense.stride
            row.size, row.step = self.classes.count, self.dense.width
        elif self.lists[i]:
            its = self.lists[i]
            row.cells, row.size, row.step = cells_of(its), its[0], its[0]
            if its[its[0]] >= its[0]:
                row.classes = its + 1
        else:
            row.cells, row.size, row.step = self.dense.data, 0, 0

    def find(self, i: Int, c: Int, step: cython.pointer[Int]) -> p_double:
        """A class's number in the first block, or null if the row has none."""
        row = cython.declare(Row)
        self.row(i, cython.address(row))
        step[0] = row.step
        if not row.classes:
            return row.cells + c if c < row.size else cython.NULL  # type: ignore[no-any-return]
        low: Int = 0
        while row.size > 1:
            half = row.size >> 1
            low += half if row.classes[low + half] <= c else 0
            row.size -= half
        return row.cells + low if row.classes[low] == c else cython.NULL  # type: ignore[no-any-return]

    def cell(self, i: Int, c: Int, step: cython.pointer[Int]) -> p_double:
        """The same, a new one if need be. That may move the row."""
        found = self.find(i, c, step)
        if found:
            return found
        self.insert(i, c)
        return self.find(i, c, step)

    def at(self, i: Int, c: Int) -> float:
        step: Int = 0
        found = self.find(i, c, cython.address(step))
        return found[0] if found else 0.0

    def line(self, i: Int) -> p_double:
        """A row as `dense` would hold it, to be read before another is asked for."""
        row = cython.declare(Row)
        self.row(i, cython.address(row))
        if not self.lists:
            return row.cells  # type: ignore[no-any-return]
        line, width = self.dense.data, self.dense.width
        memset(line, 0, 8 * self.dense.stride)
        for block in range(self.blocks):
            for k in range(row.size):
                c: Int = row.classes[k] if row.classes else k
                line[block * width + c] = row.cells[block * row.step + k]
        return line

    def add(
        self, rows: p_const_int, times: p_const_double, size: Int, c: Int, w: p_const_double
    ) -> None:
        """Add `w`, which has a weight for each block, to these rows: so many `times`, or once."""
        step: Int = 0
        for i in range(size if self.lists else 0):
            cell = self.cell(rows[i], c, cython.address(step))
            for block in range(self.blocks):
                cell[block * step] += w[block] * (times[i] if times else 1.0)
        for block in range(0 if self.lists else self.blocks):
            column, stride = self.dense.data + block * self.dense.width + c, self.dense.stride
            weight: float = w[block]
            for i in range(size):
                column[rows[i] * stride] += weight * (times[i] if times else 1.0)

    def sum_rows(self, rows: p_const_int, size: Int, sums: p_double) -> cython.void:
        """Add the first block of those rows that there are."""
        row = cython.declare(Row)
        if self.dense.width == 2 and not self.lists:  # the sums stay in registers
            first, second, data, stride = sums[0], sums[1], self.dense.data, self.dense.stride
            for i in range(size):
                if 0 <= rows[i] < self.rows:
                    first, second = (
                        first + data[rows[i] * stride],
                        second + data[rows[i] * stride + 1],
                    )
            sums[0], sums[1], size = first, second, 0
        for i in range(size):
            if 0 <= rows[i] < self.rows:
                self.row(rows[i], cython.address(row))
                if row.classes:
                    for k in range(row.size):
                        sums[row.classes[k]] += row.cells[k]
                else:
                    for k in range(row.size):
                        sums[k] += row.cells[k]

    def sum_columns(self, sums: p_double) -> cython.void:
        """`sums` is laid out as a row of `dense`."""
        row = cython.declare(Row)
        memset(sums, 0, 8 * self.dense.stride)
        for i in range(self.rows):
            self.row(i, cython.address(row))
            for block in range(self.blocks):
                for k in range(row.size):
                    c: Int = row.classes[k] if row.classes else k
                    sums[block * self.dense.width + c] += row.cells[block * row.step + k]

    def row_sums(self) -> Any:
        """Of the first block."""
        row = cython.declare(Row)
        sums = np.zeros(self.rows)
        out = cython.cast(p_double, address_of(sums))
        for i in range(self.rows):
            self.row(i, cython.address(row))
            for k in range(row.size):
                out[i] += row.cells[k]
        return sums

    def entries(self, start: Int, end: Int) -> tuple[Any, Any, Any]:
        """The rows, classes and numbers by block, wherever the first block is not zero."""
        row = cython.declare(Row)
        most: Int = 0
        for i in range(start, min(end, self.rows)):
            self.row(i, cython.address(row))
            most += row.size
        places, values = np.empty((most, 2), np.intc), np.empty((most, self.blocks))
        at, out = cython.cast(p_int, address_of(places)), cython.cast(p_double, address_of(values))
        n: Int = 0
        for i in range(start, min(end, self.rows)):
            self.row(i, cython.address(row))
            for k in range(row.size):
                if row.cells[k] != 0:
                    at[2 * n], at[2 * n + 1] = i, row.classes[k] if row.classes else k
                    for block in range(self.blocks):
                        out[n * self.blocks + block] = row.cells[block * row.step + k]
                    n += 1
        return places[:n, 0], places[:n, 1], values[:n]

    def scale(self, block: Int, first: Int, end: Int, factor: float) -> cython.void:
        """Multiply this range of classes."""
        row = cython.declare(Row)
        if not self.lists:
            start = self.dense.data + block * self.dense.width + first
            fade(start, self.rows, self.dense.stride, end - first, factor)
        for i in range(self.rows if self.lists else 0):
            self.row(i, cython.address(row))
            if not row.classes:
                size = min(end, row.size) - first
                fade(row.cells + block * row.step + first, 1, 0, size, factor)
            for k in range(row.size if row.classes else 0):
                if first <= row.classes[k] < end:
                    fade(row.cells + block * row.step + k, 1, 0, 1, factor)

    def merge(self, other: ClassTable, merger: Any, factors: Any) -> None:
        """Add the other's numbers, times `factors`, which is blocks × our width. A negative
        one leaves no crumb and no debt."""
        row = cython.declare(Row)
        step: Int = 0
        rows = cython.cast(p_int, address_of(merger.rows))
        columns = cython.cast(cython.p_longlong, address_of(merger.columns))
        by, width = cython.cast(p_double, address_of(factors)), self.dense.width
        for i in range(other.rows):
            other.row(i, cython.address(row))
            for k in range(row.size):
                c: Int = columns[row.classes[k] if row.classes else k]
                if row.cells[k] != 0 and c >= 0:
                    cell = self.cell(rows[i], c, cython.address(step))
                    for block in range(self.blocks):
                        held, factor = cell[block * step], by[block * width + c]
                        cell[block * step] += factor * row.cells[block * row.step + k]
                        if factor < 0 and cell[block * step] <= 1e-9 * held:
                            cell[block * step] = 0.0

    def grow(self, rows: Int) -> None:
        """Have at least this many rows. New ones are zero."""
        if rows > self.rows:
            self.pack_if_large(rows, self.classes.count)
            if self.lists:
                self.reserve(rows)
            else:
                self.dense.grow(rows)
            self.classes.budget.spent += (rows - self.rows) * self.row_bytes(-1)
            self.rows = rows

    def reserve(self, rows: Int) -> None:
        if rows > self.room or not self.lists:
            room = rows + rows // 4 + 8
            lists = PyMem_Realloc(self.lists, 8 * room)
            if not lists:
                raise MemoryError
            self.lists: Any = cython.cast(cython.pointer[p_ushort], lists)
            memset(self.lists + self.room, 0, 8 * (room - self.room))
            self.room = room

    def widen(self) -> None:
        """There will be one more class."""
        self.pack_if_large(self.rows, self.classes.count + 1)

    def pack_if_large(self, rows: Int, count: Int) -> None:
        most = self.dense_share * self.classes.budget.total
        if count > FEW and 8 * rows * self.blocks * count > most and not self.lists:
            self.pack()

    def pack(self) -> None:
        """Only if that can save memory. Nothing changes if memory runs out."""
        if self.lists or self.classes.count < FEW:
            return
        packed: ClassTable = ClassTable(self.classes, self.blocks, 0.0)
        packed.reserve(self.rows)
        packed.rows = self.rows
        for i in range(self.rows):
            packed.put(i, self.dense.data + i * self.dense.stride, self.dense.width)
        self.dense.assign(np.zeros((1, self.blocks, self.dense.width)))
        self.lists, self.room, self.list_bytes = packed.lists, packed.room, packed.list_bytes
        packed.lists = cython.NULL

    def new_list(self, size: Int) -> p_ushort:
        its = cython.cast(p_ushort, PyMem_Calloc(list_size(size, self.blocks), 1))
        if not its:
            raise MemoryError
        its[0] = size
        return its

    def replace(self, i: Int, new: p_ushort) -> cython.void:
        gain: Int = list_size(new[0], self.blocks) if new else 0
        gain -= list_size(self.lists[i][0], self.blocks) if self.lists[i] else 0
        PyMem_Free(self.lists[i])
        self.lists[i] = new
        self.list_bytes += gain
        self.classes.budget.spent += gain

    def put(self, i: Int, line: p_const_double, width: Int) -> None:
        """Make a row's list from its blocks, which are `width` apart."""
        size: Int = 0
        for c in range(width):
            size += line[c] != 0
        its: p_ushort = self.new_list(size) if size else cython.NULL
        k: Int = 0
        for c in range(width if size else 0):
            if line[c] != 0:
                for block in range(self.blocks):
                    cells_of(its)[block * size + k] = line[block * width + c]
                k += 1
                its[k] = c
        self.replace(i, its)

    def insert(self, i: Int, c: Int) -> None:
        old = cython.declare(Row)
        self.row(i, cython.address(old))
        is_full: cython.bint = 2 * (old.size + 1) > self.classes.count
        size: Int = self.classes.count if is_full else old.size + 1
        its = self.new_list(size)
        for k in range(size):
            its[1 + k] = k if is_full else c
        for k in range(old.size):
            known: Int = old.classes[k] if old.classes else k
            place: Int = known if is_full else k + (known > c)
            its[1 + place] = known
            for block in range(self.blocks):
                cells_of(its)[block * size + place] = old.cells[block * old.step + k]
        self.replace(i, its)

    def keep(self, places: p_const_int) -> None:
        """Close up the rows whose place is not negative."""
        if not self.lists:
            self.dense.keep(places)
            self.rows = self.dense.rows
            return
        kept: Int = 0
        for i in range(self.rows):
            if places[i] < 0:
                self.replace(i, cython.NULL)
            else:
                its, self.lists[i] = self.lists[i], cython.NULL
                self.lists[kept] = its
                kept += 1
        self.rows = kept

    def regroup(self, places: Any) -> None:
        """As `Table.regroup`, which the owner of `dense` calls itself."""
        for i in range(self.rows if self.lists else 0):
            self.line(i)
            self.dense.regroup(places)
            self.put(i, self.dense.data, self.dense.width)

    def row_bytes(self, i: Int) -> Int:
        """Row -1 is a new one. A dense row has some spare room."""
        if not self.lists:
            return 10 * self.blocks * self.classes.count
        is_empty = i < 0 or not self.lists[i]
        return OVERHEAD + (0 if is_empty else list_size(self.lists[i][0], self.blocks))

    def memory(self) -> int:
        return self.rows * self.row_bytes(-1) + self.list_bytes

    def memories(self) -> Any:
        sizes = np.empty(self.rows)
        out = cython.cast(p_double, address_of(sizes))
        for i in range(self.rows):
            out[i] = self.row_bytes(i)
        return sizes

    def pieces(self) -> Pieces:
        if not self.lists:
            return self.dense.pieces(self.classes.count)
        empty: Int = 0
        for i in range(self.rows):
            empty += not self.lists[i]
        return Pieces(self.list_bytes + 8 * empty, self.stored_lists)

    def stored_lists(self) -> Iterator[bytes]:
        """Each list as it is laid out."""
        piece = bytearray(min(self.list_bytes + 8 * self.rows, PIECE_BYTES) + (1 << 16))
        out, most = cython.cast(p_char, address_of(piece)), cython.cast(Int, PIECE_BYTES)
        used: Int = 0
        for i in range(self.rows):
            size = list_size(self.lists[i][0] if self.lists[i] else 0, self.blocks)
            if self.lists[i]:
                memcpy(out + used, self.lists[i], size)
            else:
                memset(out + used, 0, size)
            used += size
            if used >= most or i == self.rows - 1:
                yield out[:used]
                used = 0

    def load(self, stored: Pieces, is_packed: bool, rows: Int, low: float, high: float) -> None:
        if not is_packed:
            self.dense.load(stored, rows, self.classes.count, low, high)
            self.rows = rows
            return
        require(not self.rows, WRONG_SIZE)
        self.dense.grow(1)
        self.reserve(rows)
        for piece in stored:
            self.load_lists(piece, rows, low, high)
        require(self.rows == rows, WRONG_SIZE)

    def load_lists(self, piece: bytes, rows: Int, low: float, high: float) -> None:
        start, left = cython.cast(p_char, piece), cython.cast(Int, len(piece))
        size: cython.ushort = 0
        while left:
            memcpy(cython.address(size), start, min(left, 2))
            length = list_size(size, self.blocks)
            if length > left or self.rows == rows:
                raise ValueError(WRONG_SIZE)
            self.rows += 1
            if size:
                its = self.new_list(size)
                memcpy(its, start, length)
                self.replace(self.rows - 1, its)
                strays: Int = its[size] >= self.classes.count
                for k in range(1, size):
                    strays += its[k] >= its[k + 1]
                for k in range(size * self.blocks):
                    strays += not low <= cells_of(its)[k] <= high
                if strays:
                    raise ValueError(OUT_OF_RANGE)
            start, left = start + length, left - length
