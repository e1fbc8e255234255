cimport cython
from onlinenb.core.adaptive.term cimport Query
from onlinenb.core.adaptive.terms cimport Terms
from onlinenb.core.classes cimport Classes
from onlinenb.core.sizes cimport WEIGHT_SETS
from onlinenb.core.storage.table cimport Table

@cython.final
cdef class WeightSets:
    cdef Query query
    cdef Classes classes
    cdef Terms terms
    cdef Table sums, sharpness
    cdef double carry[WEIGHT_SETS]
    cdef double error
    cdef Py_ssize_t rival
    cdef double* sums_of(self, Py_ssize_t which) noexcept
    cdef score(self, Py_ssize_t which)
    cdef bint is_wrong(self, Py_ssize_t which, Py_ssize_t c) noexcept
    cdef bint judge(self, Py_ssize_t which, Py_ssize_t c, const double* allowed) noexcept
    cdef step(self, Py_ssize_t which, Py_ssize_t c, double importance)
