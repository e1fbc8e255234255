cimport cython
from onlinenb.core.classes cimport Classes
from onlinenb.core.sizes cimport OPEN_QUESTIONS, SITUATIONS, WEIGHT_SETS
from onlinenb.core.storage.floats cimport Floats
from onlinenb.core.storage.table cimport Table

cdef struct Situation:
    double shares[WEIGHT_SETS]  # of each set of weights in the blend
    double squares[WEIGHT_SETS]
    double advantage  # of the blend over the steady weights, in nats

cdef struct Question:
    unsigned long long mark
    int situation  # -1 once it is settled
    int stake, classes

@cython.final
cdef class TrackRecord:
    cdef Classes classes
    cdef Situation situations[SITUATIONS]
    cdef long long stakes[SITUATIONS]
    cdef Question questions[OPEN_QUESTIONS]
    cdef Floats answers
    cdef Table work
    cdef Py_ssize_t width, asked, oldest, newest
    cdef double inherited, answered
    cdef bint may_repeat
    cdef widen(self, Py_ssize_t width)
    cdef void fall_back(self, double* blend) noexcept
    cdef void choose(self, Py_ssize_t situation, double* blend) noexcept
    cdef void limit(self, double most, const double* steady, const double* live, double* blend) noexcept
    cdef void blended(self, Situation* situation, const double* steady, const double* live, Py_ssize_t count) noexcept
    cdef ask(self, unsigned long long mark, bint grouped, const double* steady, const double* live, double* blend)
    cdef float* answers_of(self, Py_ssize_t serial) except NULL
    cdef void close(self, Py_ssize_t serial) noexcept
    cdef settle(self, unsigned long long mark, Py_ssize_t c)
    cdef void judge(self, Py_ssize_t situation, const double* steady, const double* live, Py_ssize_t count, Py_ssize_t c) noexcept
    cdef void settle_now(self, bint grouped, const double* steady, const double* live, Py_ssize_t c) noexcept
