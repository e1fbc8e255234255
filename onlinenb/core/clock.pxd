cimport cython
from onlinenb.core.sizes cimport HORIZONS
from onlinenb.core.storage.table cimport Table

@cython.final
cdef class Clock:
    cdef readonly Py_ssize_t horizons
    cdef readonly double gain
    cdef readonly bint fades
    cdef double growth[HORIZONS]
    cdef Table gains, scales
    cdef widen(self, Py_ssize_t width)
    cdef double gain_of(self, Py_ssize_t h, Py_ssize_t c) noexcept
    cdef void set_gain(self, Py_ssize_t h, Py_ssize_t c, double gain) noexcept
    cdef Py_ssize_t tick(self, Py_ssize_t c) noexcept
    cdef void stored(self, Py_ssize_t c, double w, double age, double* out) noexcept
