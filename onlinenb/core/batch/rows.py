"""A batch in any encoding, whose rows are read as single events are."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double, p_longlong
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.reading.reader import number_row
from cython.cimports.onlinenb.core.reading.strings import LARGEST
from cython.cimports.onlinenb.core.storage.table import address_of

from onlinenb.core.event import Event
from onlinenb.core.limits import MAX_FEATURES, LimitError
from onlinenb.core.reading.reader import Reader

LARGEST_BITS = np.float64(LARGEST).view(np.uint64)


class Rows:
    """A list of events or, given `names`, a list of columns that are each a list."""

    def __init__(self, source: Any, names: Any = None) -> None:
        self.source = source
        self.names = names
        self.size = len(source if names is None else source[0])

    def row(self, reader: Reader, i: Int) -> Any:
        """As the reader takes it. Valid until another is asked for."""
        if self.names is None:
            return self.source[i]
        return {self.names[j]: self.source[j][i] for j in range(len(self.source))}

    def read(self, reader: Reader, i: Int, create: bool) -> Event:
        return reader.read(self.row(reader, i), create)

    def check(self, reader: Reader) -> None:
        """Raise what learning any row would raise, before anything is learned."""
        self.check_each(reader)

    def check_each(self, reader: Reader) -> None:
        new: set[Any] = set()
        i: Int = 0
        reader.dry = True
        try:
            for i in range(self.size):
                event = self.read(reader, i, True)
                if event.new_fields is not None:
                    new.update([field.name for field in event.new_fields])
                    reader.schema.check_limit(len(new), event.new_fields[-1].name)
        except (TypeError, ValueError) as error:
            error.add_note(f"in row {i}")
            raise
        finally:
            reader.dry = False


class Matrix(Rows):
    """A two-dimensional array, in either memory order. `names` is a tuple, or None."""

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
        self.current = number_row(names, self.width, self.column_step)

    def row(self, reader: Reader, i: Int) -> Any:
        self.current.values = self.data + i * self.row_step
        return self.current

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


class Sparse(Matrix):
    """A CSR matrix without duplicates. What it does not store is zero, not missing."""

    def __init__(self, source: Any, names: Any) -> None:
        self.source = source
        self.names = names
        self.size, self.width = source.shape
        is_wide = self.width >> 31 > 0
        self.arrays = data, columns, starts = (
            np.ascontiguousarray(source.data, np.float64),
            np.ascontiguousarray(source.indices, np.int64 if is_wide else np.intc),
            np.ascontiguousarray(source.indptr, np.int64),
        )
        if not (
            len(starts) == self.size + 1
            and 0 == starts[0] <= starts[self.size] <= len(data) == len(columns)
            and (starts[1:] >= starts[:-1]).all()
            and (len(columns) == 0 or columns.view(f"u{columns.itemsize}").max() < self.width)
        ):
            raise ValueError("the sparse matrix's indices do not fit its shape")
        self.data = cython.cast(p_double, address_of(data))
        if is_wide:
            self.wide_columns: p_longlong = cython.cast(p_longlong, address_of(columns))
        else:
            self.columns: cython.p_int = cython.cast(cython.p_int, address_of(columns))
        self.starts: p_longlong = cython.cast(p_longlong, address_of(starts))
        self.current = number_row(names, 0, 1)
        self.dense: Any = None

    def row(self, reader: Reader, i: Int) -> Any:
        """Where zeros matter, as one dense row that is reused."""
        start, end, row = self.starts[i], self.starts[i + 1], self.current
        if reader.bag_kind is not None and reader.threshold >= 0:
            row.values, row.size = self.data + start, end - start
            if self.columns:
                row.columns = self.columns + start
            else:
                row.wide_columns = self.wide_columns + start
            return row
        if self.dense is None:
            if self.width > MAX_FEATURES << 10:
                raise LimitError(f"with a negative binarize, all {self.width:,} columns are tokens")
            self.dense = Matrix(np.zeros((1, self.width)), self.names)
        memset(self.dense.data, 0, 8 * self.width)
        for at in range(start, end):
            self.dense.data[self.columns[at]] = self.data[at]
        return self.dense.row(reader, 0)

    def check(self, reader: Reader) -> None:
        self.check_numbers(reader, self.data, self.starts[self.size])


def is_ordinary(flat: Any, counts: Any) -> bool:
    """In one pass: no NaN, nothing huge and, if `counts`, no sign bit."""
    if counts:
        return bool(flat.view(np.uint64).max() <= LARGEST_BITS)
    with np.errstate(all="ignore"):
        return bool(flat @ flat <= LARGEST * LARGEST)
