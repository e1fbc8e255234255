cimport cython
from onlinenb.core.event cimport Value
from onlinenb.core.likelihoods.likelihood cimport Likelihood
from onlinenb.core.storage.vocabulary cimport Vocabulary

@cython.final
cdef class Channel:
    cdef readonly object name
    cdef readonly str kind
    cdef readonly Py_ssize_t field, role
    cdef readonly Vocabulary vocabulary
    cdef readonly tuple likelihoods
    cdef readonly Likelihood first, second
    cdef readonly bint is_bag
    cdef public bint was_pruned
    cdef readonly Vocabulary orphans
    cdef unlearn(self, Value* value, Py_ssize_t c, double* w)
    cdef learn(self, Value* value, Py_ssize_t c, double* w)
