cimport cython
from onlinenb.core.classes cimport Classes
from onlinenb.core.storage.table cimport Table

@cython.final
cdef class LabelMix:
    cdef Classes classes
    cdef Table recent
    cdef double decays[2]
    cdef Py_ssize_t last
    cdef double surprise
    cdef bint is_grouped(self) noexcept
    cdef void add(self, Py_ssize_t c, double w) noexcept
    cdef void remove(self, Py_ssize_t c, double w, double age) noexcept
