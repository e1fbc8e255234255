cimport cython
from onlinenb.core.channel cimport Channel
from onlinenb.core.classes cimport Classes
from onlinenb.core.counts cimport Counts
from onlinenb.core.schema cimport Schema
from onlinenb.core.table cimport Table
from onlinenb.core.value cimport Value

@cython.final
cdef class Axis:
    cdef Channel channel
    cdef Table cuts, history
    cdef Py_ssize_t cell
    cdef Py_ssize_t cell_of(self, double x) noexcept
    cdef double reading(self) noexcept
    cdef bint recut(self, Py_ssize_t filled, bint always) except -1

cdef class Pair(Counts):
    cdef Axis first, second
    cdef Py_ssize_t row
    cdef double born
    cdef evidence(self, Value value, double* rows)

@cython.final
cdef class Pairs:
    cdef Classes classes
    cdef Schema schema
    cdef list axes, pairs
    cdef Table outcomes
    cdef Py_ssize_t events, next_review, turn
    cdef locate(self)
    cdef weigh(self, double* scores)
    cdef train(self, double* residual, double rate)
    cdef learn(self, Py_ssize_t c, double* w, Py_ssize_t rival, double error)
    cdef unlearn(self, Py_ssize_t c, double* w)
    cdef review(self)
    cdef double promise(self, unsigned char* first, unsigned char* second, Py_ssize_t filled, Table sums) noexcept
    cdef replay(self, Pair pair, Py_ssize_t filled)
