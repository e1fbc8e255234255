cimport cython
from onlinenb.core.classes cimport Classes
from onlinenb.core.schema cimport Schema
from onlinenb.core.table cimport Table

@cython.final
cdef class Pairs:
    cdef Classes classes
    cdef Schema schema
    cdef readonly list axes, pairs
    cdef Table outcomes, seen
    cdef Py_ssize_t events, next_review, turn
    cdef locate(self)
    cdef weigh(self, double* scores)
    cdef train(self, double* residual, double rate)
    cdef learn(self, Py_ssize_t c, double* w, Py_ssize_t rival, double error)
    cdef unlearn(self, Py_ssize_t c, double* w)
