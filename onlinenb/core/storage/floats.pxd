cimport cython

@cython.final
cdef class Floats:
    cdef float* data
    cdef Py_ssize_t size
    cdef readonly object store
    cdef grow(self, Py_ssize_t size)
