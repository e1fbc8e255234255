cimport cython
from onlinenb.core.schema cimport Schema

@cython.final
cdef class Numbers:
    cdef tuple names
    cdef double* values
    cdef object owner

@cython.final
cdef class Shape:
    cdef Schema schema
    cdef tuple names, fields
    cdef Py_ssize_t layout
    cdef remember(self, Py_ssize_t size)
    cdef bint fill(self, dict x) except -1
    cdef bint fill_numbers(self, Numbers x) except -1
