cimport cython
from onlinenb.core.storage.table cimport Table
from onlinenb.stream.metrics.ranking cimport Ranking

@cython.final
cdef class Answer:
    cdef short size, top, choice, majority, previous
    cdef double* proba
    cdef Table store

@cython.final
cdef class Scorecard:
    cdef readonly list metrics
    cdef readonly Ranking ranking
    cdef list names
    cdef Table rows
    cdef Py_ssize_t size
    cdef add(self, Answer answer, Py_ssize_t truth, double weight, bint first, bint late)
