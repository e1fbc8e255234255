"""The one container for statistics."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double, p_void
from cython.cimports.cpython.buffer import PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from numpy.typing import NDArray


def address_of(array: object) -> p_void:
    """Where an array's first item is. The caller keeps the array alive."""
    view = cython.declare("Py_buffer")
    PyObject_GetBuffer(array, cython.address(view), PyBUF_STRIDES)
    start = view.buf
    PyBuffer_Release(cython.address(view))
    return start


class Table:
    """Floats in rows × blocks × width, where width is usually the room for classes.

    Row `i` starts at `data + i * stride`. Growing or widening moves `data`.
    """

    def __init__(self, rows: Int, blocks: Int, width: Int) -> None:
        self.rows: int = 0
        self.blocks = blocks
        self.allocate(max(rows, 1), width)
        self.rows = rows

    def allocate(self, capacity: Int, width: Int) -> None:
        store = np.zeros((capacity, self.blocks, width))
        if self.rows:
            store[: self.rows, :, : self.width] = self.view()
        self.store: NDArray[np.float64] = store
        self.data: p_double = cython.cast(p_double, address_of(store))
        self.capacity = capacity
        self.width: int = width
        self.stride = self.blocks * width

    def grow(self, rows: Int) -> None:
        """Have at least this many rows. New ones are zero."""
        if rows > self.capacity:
            self.allocate(max(rows, self.capacity + self.capacity // 2 + 8), self.width)
        self.rows = max(rows, self.rows)

    def widen(self, width: Int) -> None:
        if width > self.width:
            self.allocate(self.capacity, width)

    def view(self) -> NDArray[np.float64]:
        return self.store[: self.rows]

    def assign(self, values: NDArray[np.float64]) -> None:
        """Replace every row."""
        self.rows = 0
        self.allocate(max(len(values), 1), self.width)
        self.store[: len(values)] = values
        self.rows = len(values)

    def state(self) -> bytes:
        return self.view().astype("<f8", copy=False).tobytes()

    def restore(self, state: Any, rows: Int) -> None:
        values = np.frombuffer(state, "<f8")
        if values.size != rows * self.stride or not np.isfinite(values).all():
            raise ValueError("a table has the wrong size or a value that is not finite")
        self.assign(values.reshape(rows, self.blocks, self.width))
