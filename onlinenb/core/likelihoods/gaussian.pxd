from onlinenb.core.event cimport Value
from onlinenb.core.likelihoods.likelihood cimport Likelihood
from onlinenb.core.storage.table cimport Table
from onlinenb.core.storage.vocabulary cimport Vocabulary

# The blocks of a row of moments.
cdef enum:
    WEIGHT, MEAN, SQUARES, CALM_VARIANCE, MOMENTS

# The rows of the fitted curves.
cdef enum:
    CENTRE, VARIANCE, PRECISION, HEIGHT, CURVE_ROWS

cdef enum:
    TILE = 128  # features

cdef void advance_tile(double* cells, double* x, Py_ssize_t size) noexcept nogil

cdef class Gaussian(Likelihood):
    cdef double floor, mean, variance, gain_fitted, extra_fitted
    cdef Table curves
    cdef bint stale
    cdef Py_ssize_t pending
    cdef double ceiling, headroom
    cpdef changed(self)
    cdef learn(self, Value* value, Py_ssize_t c, double* w)
    cdef void add(self, double x, Py_ssize_t c, double* w) noexcept
    cdef learn_column(self, Vocabulary vocabulary, double* x, long long* c, double* w, Py_ssize_t n)
    cdef holds(self, Value* value, Py_ssize_t c, double w)
    cdef unlearn(self, Value* value, Py_ssize_t c, double* w)
    cdef score(self, Value* value, double* scores)
    cdef score_column(self, Vocabulary vocabulary, double* x, double* scores, Py_ssize_t n, bint gaps)
    cdef rescale(self, Py_ssize_t h, Py_ssize_t first, Py_ssize_t end, double factor)
    cdef void pool(self) noexcept
    cdef void fit_curves(self) noexcept
    cdef bint refit(self, Py_ssize_t c) noexcept
    cdef learn_run(self, double* x, Py_ssize_t c, double* w, Py_ssize_t n)
    cdef void ready(self) noexcept
    cdef load_moments(self, object stored)
