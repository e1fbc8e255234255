cimport cython
from onlinenb.core.table cimport Table

@cython.final
cdef class Classes:
    cdef readonly object settings
    cdef readonly list labels, shown
    cdef dict lookup
    cdef set declared
    cdef Table weights
    cdef readonly Py_ssize_t count, width, horizons, version
    cdef readonly object array
    cdef object order_store
    cdef long long* order
    cdef readonly Py_ssize_t visible
    cdef double gain[3]
    cdef double growth[3]
    cdef bint fading
    cdef readonly double events
    cdef readonly double extra_variance
    cdef Py_ssize_t find(self, object label) except -2
    cdef Py_ssize_t add(self, object label) except -1
    cdef sort(self)
