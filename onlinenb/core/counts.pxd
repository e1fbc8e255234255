from onlinenb.core.likelihood cimport Likelihood
from onlinenb.core.table cimport Table
from onlinenb.core.value cimport Value

cdef void take_logs(double* x, Py_ssize_t n) noexcept
cdef double subtract(double held, double taken) noexcept

cdef class Counts(Likelihood):
    cdef readonly Table totals
    cdef Table work, frozen
    cdef double alpha
    cdef Py_ssize_t dead, scored, first_horizon
    cdef bint stale, once
    cdef double prepared_at
    cdef bint is_dead(self, Py_ssize_t row) noexcept
    cdef touch(self)
    cdef count_in(self, Py_ssize_t row, Py_ssize_t c, double* w)
    cdef count_out(self, Py_ssize_t row, Py_ssize_t c, double* w, double times)
    cdef double distinct(self) noexcept
    cdef prepare(self)
    cdef set_denominator(self, Py_ssize_t c, double total)
    cdef log_likelihoods(self, double* counts, double* out)
    cdef ready(self, Py_ssize_t wanted)
    cdef double* logs_of(self, Py_ssize_t row) except NULL
    cdef shrunk_evidence(self, double* counts, double* rows, double pseudo)
    cdef shrunk_ratios(self, double* counts, double* rows, double pseudo)
    cdef learn(self, Value value, Py_ssize_t c, double* w)
    cdef holds(self, Value value, Py_ssize_t c, double w)
    cdef unlearn(self, Value value, Py_ssize_t c, double* w)
    cdef score(self, Value value, double* scores)
