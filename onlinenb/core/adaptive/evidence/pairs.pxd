from onlinenb.core.adaptive.pair cimport Pair
from onlinenb.core.adaptive.ratios cimport Ratios
from onlinenb.core.adaptive.sample cimport Sample
from onlinenb.core.event cimport Event
from onlinenb.core.schema cimport Schema

cdef class Pairs(Ratios):
    cdef Schema schema
    cdef readonly list axes, pairs
    cdef dict axis_of
    cdef readonly Py_ssize_t events
    cdef Py_ssize_t next_review, interval, turn
    cdef bint has_cells
    cdef widen(self, Py_ssize_t width)
    cdef bind(self)
    cdef locate(self)
    cdef observe(self)
    cdef void gather_pair(self, Py_ssize_t k, Pair pair) noexcept
    cdef double rate(self, Py_ssize_t row) noexcept
    cdef bint count(self, Py_ssize_t c, double* stored, Py_ssize_t slot) except -1
    cdef discount(self, Py_ssize_t c, double* stored)
    cdef rescale(self, Py_ssize_t h, Py_ssize_t first, Py_ssize_t end, double factor)
    cdef object readings(self, object axes, Sample sample, object slots)
    cdef find_cells(self, object axes, object values, object slots)
    cdef replay(self, object pairs, Sample sample, object slots)
    cdef hold(self, object pairs, object weights)
    cdef list all_weights(self)
