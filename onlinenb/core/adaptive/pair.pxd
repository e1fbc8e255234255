from onlinenb.core.adaptive.axis cimport Axis
from onlinenb.core.counts cimport Counts
from onlinenb.core.table cimport Table

cdef class Pair(Counts):
    cdef readonly Axis first, second
    cdef readonly Py_ssize_t grid
    cdef Py_ssize_t row
    cdef replay(self, Axis first, Axis second, Table outcomes, Py_ssize_t events)

cdef Py_ssize_t row_of(Axis first, Axis second, Py_ssize_t grid, Py_ssize_t a, Py_ssize_t b) noexcept
