cimport cython
from onlinenb.core.adaptive.axis cimport Axis
from onlinenb.core.adaptive.sample cimport Sample
from onlinenb.core.storage.table cimport Table

@cython.final
cdef class Pair:
    cdef readonly Axis first, second
    cdef readonly Py_ssize_t grid, horizon
    cdef readonly Table counts
    cdef Py_ssize_t cells, side
    cdef double* here
    cdef clear(self, Py_ssize_t width)
    cdef void replay(self, Sample sample, const int* slots) noexcept
