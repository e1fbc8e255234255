from onlinenb.core.channel cimport Channel
from onlinenb.core.classes cimport Classes
from onlinenb.core.likelihood cimport Likelihood
from onlinenb.core.reader cimport Reader
from onlinenb.core.schema cimport Schema
from onlinenb.core.table cimport Table

cdef class Engine:
    cdef readonly object settings
    cdef readonly Classes classes
    cdef readonly Schema schema
    cdef readonly Reader reader
    cdef readonly Likelihood prior
    cdef public object columns
    cdef Table results
    cdef double* scores
    cdef double* proba
    cdef bint busy, smoothed
    cdef readonly bint empty
    cdef double var_smoothing, sharpness
    cdef acquire(self)
    cdef Py_ssize_t class_of(self, object label) except -1
    cdef tick(self)
    cdef credit(self, Py_ssize_t c, double w)
    cdef learn(self, Py_ssize_t c, double w)
    cdef bint holds(self, Py_ssize_t c, double w) except -1
    cdef unlearn(self, Py_ssize_t c, double w, double age)
    cdef smooth(self)
    cdef score(self)
    cdef score_prior(self, double* scores)
    cdef score_channel(self, Channel channel, double* scores)
    cdef Py_ssize_t best(self, double* scores) noexcept
    cdef Py_ssize_t normalise(self, double* scores, double* proba) noexcept
    cdef Py_ssize_t predict(self) except -2
