cimport cython
from onlinenb.core.adaptive.term cimport Query, Term
from onlinenb.core.channel cimport Channel
from onlinenb.core.event cimport Event, Value
from onlinenb.core.schema cimport Schema
from onlinenb.core.storage.floats cimport Floats

@cython.final
cdef class Terms:
    cdef Query query
    cdef Schema schema
    cdef list groups, shared, active
    cdef dict lanes
    cdef Event shape
    cdef bint is_bound
    cdef double features
    cdef Floats sums
    cdef widen(self, Py_ssize_t width)
    cdef bind(self, Event event)
    cdef rebind(self, Event event)
    cdef observe(self, Event event)
    cdef void score(self, Py_ssize_t which, double factor, double* scores) noexcept
    cdef train(self, Py_ssize_t which)
    cdef add_lane(self, Term term, Py_ssize_t row, Py_ssize_t lane, double* factors, double* scores)
    cdef score_bag(self, Channel channel, Value* value, double* factors, double* scores)
