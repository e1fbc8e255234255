from onlinenb.core.likelihood cimport Likelihood
from onlinenb.core.table cimport Table
from onlinenb.core.value cimport Value

cdef class Gaussian(Likelihood):
    cdef double floor, mean, variance, gain_fitted, extra_fitted
    cdef Table curves
    cdef bint stale
    cdef learn(self, Value value, Py_ssize_t c, double* w)
    cdef learn_column(self, Value value, double* x, Py_ssize_t step, long long* c, double* w, Py_ssize_t n)
    cdef holds(self, Value value, Py_ssize_t c, double w)
    cdef unlearn(self, Value value, Py_ssize_t c, double* w)
    cdef score(self, Value value, double* scores)
    cdef score_column(self, Value value, double* x, Py_ssize_t step, double* scores, Py_ssize_t n)
    cdef pool(self)
    cdef fit_curves(self)
