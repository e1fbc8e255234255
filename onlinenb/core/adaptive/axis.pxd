cimport cython
from onlinenb.core.channel cimport Channel
from onlinenb.core.table cimport Table

cdef Py_ssize_t FINE, ABSENT, HISTORY, GRIDS

@cython.final
cdef class Axis:
    cdef readonly Channel channel
    cdef readonly Table cuts, history
    cdef unsigned char cells[1024]
    cdef unsigned char groups[2][16]
    cdef Py_ssize_t sides[2]
    cdef Py_ssize_t cell
    cdef double reading, evenness
    cdef Py_ssize_t cell_of(self, double x) noexcept
    cdef void locate(self, Py_ssize_t stamp) noexcept
    cdef void record(self, Py_ssize_t at) noexcept
    cdef double unevenness(self) noexcept
    cpdef bint recut(self, bint always) except -1
    cdef cut_numbers(self)
    cpdef derive(self)
