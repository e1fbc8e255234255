cimport cython

@cython.final
cdef class Ranking:
    cdef readonly object store
    cdef long long* counts
    cdef Py_ssize_t classes
    cdef long long rows
    cdef add(self, const double* proba, Py_ssize_t size, Py_ssize_t truth, long long weight)
