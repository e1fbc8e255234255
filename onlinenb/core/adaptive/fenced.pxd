from onlinenb.core.event cimport Value
from onlinenb.core.likelihoods.gaussian cimport Gaussian

cdef class FencedGaussian(Gaussian):
    cdef double fence, centre, deviation, inverse, reach
    cdef list first
    cdef Py_ssize_t seen, due, revision
    cpdef changed(self)
    cdef void set_scale(self) noexcept
    cdef void measure(self) noexcept
    cdef double fenced(self, double x) noexcept
    cdef double standardised(self, double x) noexcept
    cdef learn(self, Value* value, Py_ssize_t c, double* w)
    cdef unlearn(self, Value* value, Py_ssize_t c, double* w)
