from onlinenb.core.adaptive.term cimport Term

cdef class Ratios(Term):
    cdef float pseudo
    cdef void clear(self, Py_ssize_t rows) noexcept
    cdef void gather(self, Py_ssize_t row, Py_ssize_t lane, Py_ssize_t h, const double* here, const double* totals) noexcept
    cdef void gather_around(self, Py_ssize_t lane, Py_ssize_t rows, Py_ssize_t width, const double* below, const double* here, const double* above, const double* totals) noexcept
    cdef void hold_out(self, Py_ssize_t row, Py_ssize_t lane, Py_ssize_t h, double here, double total) noexcept
    cdef void finish(self, Py_ssize_t rows) noexcept
