from onlinenb.core.likelihood cimport Likelihood
from onlinenb.core.table cimport Table
from onlinenb.core.value cimport Value

cdef class Gaussian(Likelihood):
    cdef double floor, mean, variance, gain_fitted, extra_fitted
    cdef Table curves
    cdef bint stale
    cdef Py_ssize_t pending
    cdef double ceiling, headroom
    cdef learn(self, Value value, Py_ssize_t c, double* w)
    cdef learn_column(self, Value value, double* x, long long* c, double* w, Py_ssize_t n)
    cdef holds(self, Value value, Py_ssize_t c, double w)
    cdef unlearn(self, Value value, Py_ssize_t c, double* w)
    cdef score(self, Value value, double* scores)
    cdef score_column(self, Value value, double* x, double* scores, Py_ssize_t n, bint gaps)
    cdef void pool(self) noexcept
    cdef void fit_curves(self) noexcept
    cdef bint refit(self, Py_ssize_t c) noexcept
    cdef learn_run(self, double* x, Py_ssize_t c, double* w, Py_ssize_t n)
    cdef void ready(self) noexcept
