from onlinenb.core.classes cimport Classes
from onlinenb.core.table cimport Table
from onlinenb.core.value cimport Value

cdef class Likelihood:
    cdef Classes classes
    cdef readonly Table table
    cdef Table trust, seen
    cdef list tables
    cdef Py_ssize_t horizons
    cdef Table new_table(self, Py_ssize_t rows, Py_ssize_t blocks)
    cdef widen(self)
    cdef learn(self, Value value, Py_ssize_t c, double* w)
    cdef holds(self, Value value, Py_ssize_t c, double w)
    cdef unlearn(self, Value value, Py_ssize_t c, double* w)
    cdef score(self, Value value, double* scores)
    cdef learn_column(self, Value value, double* x, long long* c, double* w, Py_ssize_t n)
    cdef score_column(self, Value value, double* x, double* scores, Py_ssize_t n, bint gaps)
    cdef evidence(self, Value value, double* rows)
    cdef weigh(self, Value value, double* scores)
    cdef train(self, Value value, double* residual, double rate)
    cdef step(self, double* rows, double* residual, double rate)
