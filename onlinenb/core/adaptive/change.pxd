cimport cython

@cython.final
cdef class ChangeDetector:
    cdef double errors, events, evidence, burst, least_errors
    cdef Py_ssize_t length
    cdef bint is_suspicious(self) noexcept
    cdef bint update(self, bint wrong) noexcept
