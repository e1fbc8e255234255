cimport cython
from onlinenb.core.engine cimport Engine
from onlinenb.core.likelihoods.gaussian cimport Gaussian
from onlinenb.core.storage.table cimport Table

cdef enum:
    BLOCK = 64  # rows
    WIDE = 64  # columns, from which it pays

# A class's rows in the tile follow its three moments.
cdef enum:
    PRECISION = 3  # 1 / variance
    FIRST_VARIANCE
    HEIGHTS  # two sums of the curves' log heights: at first, and now
    ROWS

@cython.final
cdef class Prequential:
    cdef Engine engine
    cdef list gaussians
    cdef tuple names
    cdef Py_ssize_t size, count
    cdef double* rows[BLOCK]
    cdef Py_ssize_t labels[BLOCK]
    cdef Table scores, ranges, tile
    cdef bint begin(self, tuple names) except -1
    cdef bint add(self, double* row, Py_ssize_t c) noexcept
    cdef double* scores_of(self, Py_ssize_t i) noexcept
    cdef run(self)
    cdef void find_ranges(self, Py_ssize_t width) noexcept nogil
    cdef bint is_steady(self, Gaussian gaussian, Py_ssize_t j) noexcept
    cdef run_column(self, Gaussian gaussian, Py_ssize_t j)
    cdef void copy(self, Py_ssize_t* columns, Py_ssize_t size, bint back) noexcept
    cdef void run_tile(self, Py_ssize_t* columns, Py_ssize_t size) noexcept nogil
