"""A batch in any encoding, read one row at a time into the channels that single events use."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double, p_longlong
from cython.cimports.libc.math import fabs
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.field import Field
from cython.cimports.onlinenb.core.table import address_of

from onlinenb.core.limits import MAX_NUMBER
from onlinenb.core.reader import Reader
from onlinenb.core.schema import Schema

LARGEST = cython.declare(cython.double, MAX_NUMBER)
LARGEST_BITS = np.float64(MAX_NUMBER).view(np.uint64)
FEW = cython.declare(Int, 8)  # rows for which no set-up pays


def is_plain(schema: Schema, rows: Rows) -> bool:
    """Many numbers, for a model with one kind of feature."""
    if rows.size <= FEW or not isinstance(rows, Matrix):
        return False
    return schema.default_kind is not None and not schema.kinds


class Rows:
    """A list of events or, given `names`, a list of columns that are each a list."""

    def __init__(self, source: Any, names: Any = None) -> None:
        self.source = source
        self.names = names
        self.size = len(source if names is None else source[0])

    def fill(self, reader: Reader, i: Int) -> None:
        if self.names is None:
            reader.fill(self.source[i])
            return
        event = {}
        for j in range(len(self.source)):
            event[self.names[j]] = self.source[j][i]
        reader.fill(event)

    def load(self, reader: Reader, i: Int, create: bool) -> None:
        reader.begin(create)
        self.fill(reader, i)
        reader.schema.finish()

    def check(self, reader: Reader) -> None:
        """Raise what learning any row would raise, before anything is learned."""
        self.check_each(reader)

    def check_each(self, reader: Reader) -> None:
        reader.begin(True)
        reader.dry = True
        i: Int = 0
        try:
            for i in range(self.size):
                reader.schema.next_event()  # new fields pile up, to be held against the limit
                self.fill(reader, i)
        except (TypeError, ValueError) as error:
            error.add_note(f"in row {i}")
            raise
        finally:
            reader.dry = False
            reader.schema.begin()


class Matrix(Rows):
    """A two-dimensional array, in either memory order."""

    def __init__(self, source: Any, names: Any) -> None:
        if source.dtype != np.float64 or not (source.flags.forc and source.flags.aligned):
            source = source.astype(np.float64, order="F" if source.flags.fnc else "C")
        self.source = source
        self.size, self.width = source.shape
        self.row_step: int = self.width if source.flags.c_contiguous else 1
        self.column_step: int = 1 if source.flags.c_contiguous else self.size
        self.data: p_double = cython.cast(p_double, address_of(source))
        self.names = names
        self.has_missing = False

    def fill(self, reader: Reader, i: Int) -> None:
        row, step = self.data + i * self.row_step, self.column_step
        if reader.bag_kind is not None:
            bag = reader.bag(reader.bag_kind)
            for j in range(self.width):
                put_count(reader, bag, self.names, j, row[j * step])
            return
        names: list[Any] = self.names
        for j in range(self.width):
            field: Field = reader.schema.field_at(j, names[j], reader.create)
            if field is not None:
                reader.put_number(field, row[j * step], None)

    def check(self, reader: Reader) -> None:
        self.check_numbers(reader, self.data, self.size * self.width)

    def check_numbers(self, reader: Reader, x: p_double, n: Int) -> None:
        """One quick pass, and the slow one only where it may have found something."""
        counted = (reader.bag_kind is not None and not reader.binarize) or reader.schema.kinds
        huge: cython.bint = False
        negative: cython.bint = False
        if n > 256:
            flat = (
                cython.cast(Sparse, self).arrays[0][:n] if type(self) is Sparse else self.source
            ).ravel("K")
            if not is_ordinary(flat, counted):
                low, high = np.fmin.reduce(flat), np.fmax.reduce(flat)
                self.has_missing, huge, negative = True, max(-low, high) > LARGEST, low < 0
        else:
            for i in range(n):
                huge |= fabs(x[i]) > LARGEST
                negative |= x[i] < 0
                self.has_missing |= x[i] != x[i]
        if huge or (negative and counted):
            self.check_each(reader)
        if reader.bag_kind is None:
            reader.schema.check_room(self.names)


class Sparse(Matrix):
    """A CSR matrix without duplicates. What it does not store is zero, not missing."""

    def __init__(self, source: Any, names: Any) -> None:
        self.source = source
        self.names = names
        self.size, self.width = source.shape
        self.arrays = data, columns, starts = (
            np.ascontiguousarray(source.data, np.float64),
            np.ascontiguousarray(source.indices, np.intc),
            np.ascontiguousarray(source.indptr, np.int64),
        )
        if not (
            len(starts) == self.size + 1
            and 0 == starts[0] <= starts[self.size] <= len(data) == len(columns)
            and (starts[1:] >= starts[:-1]).all()
            and (len(columns) == 0 or columns.view(np.uintc).max() < self.width)
        ):
            raise ValueError("the sparse matrix's indices do not fit its shape")
        self.data = cython.cast(p_double, address_of(data))
        self.columns: cython.p_int = cython.cast(cython.p_int, address_of(columns))
        self.starts: p_longlong = cython.cast(p_longlong, address_of(starts))
        self.scratch: Any = None

    def fill(self, reader: Reader, i: Int) -> None:
        start, end = self.starts[i], self.starts[i + 1]
        if reader.bag_kind is not None and reader.threshold >= 0:
            bag = reader.bag(reader.bag_kind)
            bag.reserve(end - start)
            rows, counts, size, least = bag.rows, bag.counts, bag.size, reader.threshold
            known: Int = bag.column_room if self.names is None else 0
            for at in range(start, end):
                j, count = self.columns[at], self.data[at]
                if j < known and least < count <= LARGEST and bag.columns[j]:
                    rows[size], counts[size] = bag.columns[j] - 1, count
                    size += 1
                else:
                    bag.size = size
                    put_count(reader, bag, self.names, j, count)
                    rows, counts, size = bag.rows, bag.counts, bag.size
            bag.size = size
            return
        if self.scratch is None:  # one row, reused
            self.scratch = Matrix(np.zeros((1, self.width)), self.names)
        row: Matrix = self.scratch
        for at in range(start, end):
            row.data[self.columns[at]] = self.data[at]
        try:
            row.fill(reader, 0)
        finally:
            for at in range(start, end):
                row.data[self.columns[at]] = 0.0

    def check(self, reader: Reader) -> None:
        self.check_numbers(reader, self.data, self.starts[self.size])


@cython.cfunc
@cython.inline
def put_count(reader: Reader, bag: Channel, names: Any, j: Int, count: float) -> None:
    """`names` is None where the columns are known by number."""
    if names is None and 0 < count <= LARGEST and count > reader.threshold:
        known = j < bag.column_room and bag.columns[j]
        if bag.size == bag.room:
            bag.reserve(bag.size + 1)
        bag.rows[bag.size] = bag.columns[j] - 1 if known else bag.row_of_number(j)
        bag.counts[bag.size] = count
        bag.size += 1
    elif count != 0 or reader.threshold < 0:
        reader.put_count(bag, j if names is None else names[j], count)


def is_ordinary(flat: Any, counts: Any) -> bool:
    """In one pass: no NaN, nothing huge and, if `counts`, no sign bit."""
    if counts:
        return bool(flat.view(np.uint64).max() <= LARGEST_BITS)
    with np.errstate(all="ignore"):
        return bool(flat @ flat <= LARGEST * LARGEST)
