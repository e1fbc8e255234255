cimport cython
from onlinenb.core.engine cimport Engine

@cython.final
cdef class Targets:
    cdef readonly list labels
    cdef readonly object code_store, weight_store
    cdef int* codes
    cdef double* weights
    cdef object number_store
    cdef int* numbers
    cdef encode_objects(self, list y)
    cdef encode_array(self, object y)
    cdef double weight(self, Py_ssize_t i) noexcept
    cdef Py_ssize_t class_at(self, Engine engine, Py_ssize_t i) except -1
    cdef Py_ssize_t block(self, Engine engine, Py_ssize_t start, Py_ssize_t n, long long* c, double* w) except -1
