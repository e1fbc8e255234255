cimport cython
from onlinenb.core.classes cimport Classes
from onlinenb.core.likelihood cimport Likelihood
from onlinenb.core.value cimport Value

@cython.final
cdef class Channel(Value):
    cdef readonly object name
    cdef readonly str kind
    cdef readonly list likelihoods
    cdef Likelihood first, second
    cdef readonly bint is_bag, presence, learned
    cdef public double voice
    cdef bint scored
    cdef Py_ssize_t stamp
    cdef learn(self, Py_ssize_t c, double* w)
