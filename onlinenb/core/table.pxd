cimport cython

cdef void* address_of(object array) except NULL

@cython.final
cdef class Table:
    cdef double* data
    cdef object store
    cdef readonly Py_ssize_t rows, blocks, width
    cdef Py_ssize_t stride, capacity
    cdef allocate(self, Py_ssize_t capacity, Py_ssize_t width)
    cdef grow(self, Py_ssize_t rows)
    cdef widen(self, Py_ssize_t width)
