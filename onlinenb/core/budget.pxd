cimport cython

@cython.final
cdef class Budget:
    cdef readonly double total
    cdef readonly Py_ssize_t sample, pairs, fields, values, fixed
    cdef Py_ssize_t rest, field
    cdef public Py_ssize_t spent
    cdef void hold(self, Py_ssize_t fields) noexcept
