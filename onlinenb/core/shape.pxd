cimport cython
from onlinenb.core.schema cimport Schema

@cython.final
cdef class Shape:
    cdef Schema schema
    cdef tuple names, fields
    cdef Py_ssize_t layout
    cdef remember(self, dict x)
    cdef bint fill(self, dict x) except -1
