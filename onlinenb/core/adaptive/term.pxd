cimport cython
from onlinenb.core.channel cimport Channel
from onlinenb.core.classes cimport Classes
from onlinenb.core.clock cimport Clock
from onlinenb.core.event cimport Event, Value
from onlinenb.core.sizes cimport HORIZONS, LANES
from onlinenb.core.storage.floats cimport Floats

cdef enum:
    STEADY = 0
    LIVE = 1

@cython.final
cdef class Query:
    cdef Classes classes
    cdef Event event
    cdef bint steady_only
    cdef Py_ssize_t held_out
    cdef double held[HORIZONS]
    cdef Floats residuals, scratch
    cdef object class_store
    cdef int* wrong
    cdef Py_ssize_t size
    cdef double rate, boldness
    cdef widen(self, Py_ssize_t width)

cdef class Term:
    cdef Query query
    cdef Classes classes
    cdef Clock clock
    cdef readonly list channels
    cdef void* statistics[LANES]
    cdef Py_ssize_t size
    cdef int entries[LANES]
    cdef float relevance[LANES]
    cdef readonly Py_ssize_t rows, steady_rows, order
    cdef Floats evidence, weights
    cdef bint is_active
    cdef widen(self, Py_ssize_t width)
    cdef bind(self)
    cdef observe(self)
    cdef observe_lane(self, Py_ssize_t lane, Value* value)
    cdef Py_ssize_t rows_wanted(self) noexcept
    cdef float* weights_at(self, Py_ssize_t row, Py_ssize_t which) noexcept
    cdef void score(self, Py_ssize_t which, float* sums) noexcept
    cdef void score_rows(self, Py_ssize_t which, Py_ssize_t first, Py_ssize_t end, float* sums) noexcept
    cdef double rate(self, Py_ssize_t row) noexcept
    cdef train(self, Py_ssize_t which)
    cdef Py_ssize_t weight_rows(self) noexcept
    cdef bytes dump(self, Py_ssize_t lane, Py_ssize_t first, Py_ssize_t rows)
    cdef load(self, Py_ssize_t lane, Py_ssize_t first, Py_ssize_t rows, bytes stored)
    cdef scale(self, Py_ssize_t lane, double factor)
