cimport cython

cdef void* address_of(object array) except NULL
cdef load_floats(float* out, bytes stored, Py_ssize_t size, double low, double high)

@cython.final
cdef class Table:
    cdef double* data
    cdef object store
    cdef readonly Py_ssize_t rows, blocks, width
    cdef Py_ssize_t stride, capacity
    cdef object resized(self, Py_ssize_t capacity, Py_ssize_t width)
    cdef adopt(self, object store, Py_ssize_t capacity, Py_ssize_t width)
    cdef grow(self, Py_ssize_t rows)
    cdef widen(self, Py_ssize_t width)
    cdef keep(self, const int* places)
    cpdef regroup(self, object places)
    cdef bytes dump(self, Py_ssize_t columns)
    cdef load(self, object stored, Py_ssize_t rows, Py_ssize_t columns, double low, double high)
