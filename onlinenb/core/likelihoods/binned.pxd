from onlinenb.core.event cimport Value
from onlinenb.core.likelihoods.counts cimport Counts
from onlinenb.core.storage.table cimport Table

# The rows around a number. A neighbour that is missing is a row of zeros.
cdef struct Neighbourhood:
    double* below
    double* here
    double* above

cdef class Binned(Counts):
    cdef Table edges, blurred
    cdef double grid, last
    cdef Py_ssize_t last_row
    cpdef changed(self)
    cdef double edge_of(self, double x) noexcept
    cdef Py_ssize_t row_after(self, double x) noexcept
    cdef Py_ssize_t row_of(self, double x) noexcept
    cdef learn(self, Value* value, Py_ssize_t c, double* w)
    cdef holds(self, Value* value, Py_ssize_t c, double w)
    cdef unlearn(self, Value* value, Py_ssize_t c, double* w)
    cdef open_row(self, Py_ssize_t row)
    cdef regrid(self)
    cdef Py_ssize_t join_cells(self) noexcept
    cdef Neighbourhood around(self, double x) noexcept
    cdef prepare(self)
    cdef score(self, Value* value, double* scores)
