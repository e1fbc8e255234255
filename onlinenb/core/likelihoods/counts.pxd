from onlinenb.core.event cimport Value
from onlinenb.core.likelihoods.likelihood cimport Likelihood
from onlinenb.core.storage.table cimport Table

# The rows of the work table.
cdef enum:
    DENOMINATORS, LOG_DENOMINATORS, SCRATCH, ZEROS, WORK_ROWS

cdef double MOST_WEIGHT
cdef double subtract(double held, double taken) noexcept

cdef class Counts(Likelihood):
    cdef readonly Table totals
    cdef Table work, frozen
    cdef double alpha
    cdef Py_ssize_t dead, scored
    cdef bint stale, scores_once, counts_once
    cdef double prepared_at
    cpdef changed(self)
    cdef bint is_dead(self, Py_ssize_t row) noexcept
    cdef count_dead(self)
    cdef double* line(self, Py_ssize_t row) noexcept
    cdef void touch(self) noexcept
    cdef void count_in(self, Py_ssize_t row, Py_ssize_t c, double* w) noexcept
    cdef count_out(self, Py_ssize_t row, Py_ssize_t c, double* w, double times)
    cdef double distinct(self) noexcept
    cdef prepare(self)
    cdef void set_denominator(self, Py_ssize_t c, double total) noexcept
    cdef log_likelihoods(self, double* counts, double* out)
    cdef ready(self, Py_ssize_t wanted)
    cdef double* logs_of(self, Py_ssize_t row) except NULL
    cdef learn(self, Value* value, Py_ssize_t c, double* w)
    cdef holds(self, Value* value, Py_ssize_t c, double w)
    cdef unlearn(self, Value* value, Py_ssize_t c, double* w)
    cdef score(self, Value* value, double* scores)
    cdef rescale(self, Py_ssize_t h, Py_ssize_t first, Py_ssize_t end, double factor)
    cdef keep(self, const int* places)
