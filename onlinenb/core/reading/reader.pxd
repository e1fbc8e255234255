cimport cython
from onlinenb.core.event cimport Event
from onlinenb.core.reading.rules cimport Rules

@cython.final
cdef class NumberRow:
    cdef tuple names
    cdef double* values
    cdef Py_ssize_t size, step
    cdef int* columns
    cdef long long* wide_columns
    cdef object owner

cdef NumberRow number_row(object names, Py_ssize_t size, Py_ssize_t step)

@cython.final
cdef class Reader(Rules):
    cdef readonly object bag_kind
    cdef object last_text
    cdef Py_ssize_t last_version, shape_layout
    cdef tuple shape_names, shape_fields, row_names, row_tokens
    cdef readonly Py_ssize_t full_readings
    cdef readonly bint knows_nothing
    cdef Event read(self, object x, bint create)
    cdef Event read_sums(self, NumberRow sums)
    cdef begin(self, bint create)
    cdef fill(self, object x)
    cdef finish(self)
    cdef put_presence(self)
    cdef open_bag(self, object kind)
    cdef put_row(self, NumberRow row)
    cdef put_counted_row(self, NumberRow row)
    cdef tuple tokens_named(self, tuple names)
    cdef remember_shape(self, object names)
    cdef bint refill(self, dict x) except -1
    cdef bint refill_row(self, NumberRow row) except -1
    cdef bint fits_fields(self) noexcept
