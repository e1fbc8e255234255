cimport cython
from onlinenb.core.batch.rows cimport Matrix
from onlinenb.core.storage.table cimport Table

@cython.final
cdef class Columns:
    cdef Matrix rows
    cdef Table tile, places
    cdef long long* order
    cdef Py_ssize_t start, size, first
    cdef bint in_order
    cdef select(self, Py_ssize_t start, Py_ssize_t size)
    cdef sort(self, long long* c, double* w, Py_ssize_t classes)
    cdef double* column(self, Py_ssize_t j) noexcept
