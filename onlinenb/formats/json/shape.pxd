cimport cython

@cython.final
cdef class Shape:
    cdef object parse, id, label, row
    cdef tuple names
    cdef Py_ssize_t credit, shortest
    cdef bint fit(self, bytes raw) except -1
