cimport cython

@cython.final
cdef class Alarm:
    cdef double errors, events, evidence
    cdef bint sounds(self, bint wrong) noexcept
