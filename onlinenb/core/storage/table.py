"""The container for statistics."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_char, p_const_int, p_double, p_float, p_void
from cython.cimports.cpython.buffer import PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.libc.string import memcpy, memmove, memset
from numpy.typing import NDArray

from onlinenb.core.state import PIECE_BYTES, Pieces

WRONG_SIZE = "a table has the wrong size"
OUT_OF_RANGE = "a table has a value that is out of range"


def address_of(array: object) -> p_void:
    """Where an array's first item is. The caller keeps the array alive."""
    view = cython.declare("Py_buffer")
    PyObject_GetBuffer(array, cython.address(view), PyBUF_STRIDES)
    start = view.buf
    PyBuffer_Release(cython.address(view))
    return start


def load_floats(out: p_float, stored: bytes, size: Int, low: float, high: float) -> None:
    """`Table.load` for single precision."""
    if len(stored) != 4 * size:
        raise ValueError(WRONG_SIZE)
    memcpy(out, cython.cast(p_char, stored), 4 * size)
    for i in range(size):
        if not low <= out[i] <= high:
            raise ValueError(OUT_OF_RANGE)


class Table:
    """Floats in rows × blocks × width, where width is usually the room for classes.

    Row `i` starts at `data + i * stride`. Growing or widening moves `data`, and changes nothing
    if memory runs out.
    """

    def __init__(self, rows: Int, blocks: Int, width: Int) -> None:
        self.rows: int = 0
        self.blocks = blocks
        self.adopt(self.resized(max(rows, 1), width), max(rows, 1), width)
        self.rows = rows

    def resized(self, capacity: Int, width: Int) -> Any:
        """A store of this size with our values, for `adopt`."""
        store = np.zeros((capacity, self.blocks, width))
        if self.rows:
            out = cython.cast(p_double, address_of(store))
            for i in range(self.rows * self.blocks):
                memcpy(out + i * width, self.data + i * self.width, 8 * self.width)
        return store

    def adopt(self, store: Any, capacity: Int, width: Int) -> None:
        self.data: p_double = cython.cast(p_double, address_of(store))
        self.store: NDArray[np.float64] = store
        self.capacity = capacity
        self.width: int = width
        self.stride = self.blocks * width

    def grow(self, rows: Int) -> None:
        """Have at least this many rows. New ones are zero."""
        if rows > self.capacity:
            capacity = max(rows, self.capacity + self.capacity // 4 + 8)
            self.adopt(self.resized(capacity, self.width), capacity, self.width)
        self.rows = max(rows, self.rows)

    def widen(self, width: Int) -> None:
        if width > self.width:
            self.adopt(self.resized(self.capacity, width), self.capacity, width)

    def view(self) -> NDArray[np.float64]:
        return self.store[: self.rows]

    def assign(self, values: NDArray[np.float64]) -> None:
        """Replace every row."""
        store = np.zeros((max(len(values), 1), self.blocks, self.width))
        store[: len(values)] = values
        self.adopt(store, len(store), self.width)
        self.rows = len(values)

    def keep(self, places: p_const_int) -> None:
        """Close up the rows whose place is not negative. In place, so that it cannot fail."""
        kept: Int = 0
        for row in range(self.rows):
            if places[row] >= 0:
                memmove(
                    self.data + kept * self.stride, self.data + row * self.stride, 8 * self.stride
                )
                kept += 1
        memset(self.data + kept * self.stride, 0, 8 * self.stride * (self.rows - kept))
        self.rows = kept

    def trim(self) -> None:
        """Give back the room of rows that are gone, if it is much."""
        if self.capacity > 2 * self.rows + 8:
            self.adopt(self.resized(self.rows + 1, self.width), self.rows + 1, self.width)

    def regroup(self, places: Any) -> None:
        """Move each column to its place, which is no higher, or with -1 drop it. Columns with one
        place are added up. `places` is an array of `intc`."""
        to, count = cython.cast(cython.p_int, address_of(places)), min(len(places), self.width)
        for i in range(self.rows * self.blocks):
            line = self.data + i * self.width
            for c in range(cython.cast(Int, count)):
                x, line[c] = line[c], 0.0
                if to[c] >= 0:
                    line[to[c]] += x

    def dump(self, columns: Int) -> bytes:
        lines = self.rows * self.blocks
        if columns == self.width:
            return cython.cast(p_char, self.data)[: 8 * lines * columns]  # type: ignore[no-any-return]
        return self.store[: self.rows, :, :columns].tobytes()

    def pieces(self, columns: int) -> Pieces:
        """What `dump` gives, for a table that may be large."""
        return Pieces(8 * self.rows * self.blocks * columns, partial(self.cut, columns))

    def cut(self, columns: int) -> Iterator[bytes]:
        step = PIECE_BYTES // max(8 * self.blocks * columns, 1) + 1
        if self.rows <= step:
            return iter([self.dump(columns)])
        rows = self.view()[:, :, :columns]
        return (rows[start : start + step].tobytes() for start in range(0, self.rows, step))

    def load(self, stored: Any, rows: Int, columns: Int, low: float, high: float) -> None:
        """Hold what `dump` or `pieces` gave, if it has this shape and stays within these bounds."""
        if len(stored) != 8 * rows * self.blocks * columns or not self.rows <= rows:
            raise ValueError(WRONG_SIZE)
        if rows > self.capacity:
            self.adopt(self.resized(rows, self.width), rows, self.width)
        self.rows = rows
        line = self.data
        strays: Int = 0
        piece: bytes
        for piece in (stored,) if type(stored) is bytes else stored:
            if len(piece) % max(8 * columns, 1):
                raise ValueError(WRONG_SIZE)
            for i in range(len(piece) // max(8 * columns, 1)):
                memcpy(line, cython.cast(p_char, piece) + 8 * i * columns, 8 * columns)
                for c in range(columns):
                    strays += not low <= line[c] <= high
                line += self.width
        if strays:
            raise ValueError(OUT_OF_RANGE)
