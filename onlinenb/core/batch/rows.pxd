from onlinenb.core.event cimport Event
from onlinenb.core.reading.reader cimport NumberRow, Reader

cdef class Rows:
    cdef readonly Py_ssize_t size
    cdef readonly object names, source
    cdef object row(self, Reader reader, Py_ssize_t i)
    cdef Event read(self, Reader reader, Py_ssize_t i, bint create)
    cdef check(self, Reader reader)
    cdef check_each(self, Reader reader)

cdef class Matrix(Rows):
    cdef double* data
    cdef Py_ssize_t width, row_step, column_step
    cdef readonly bint has_missing
    cdef NumberRow current
    cdef object row(self, Reader reader, Py_ssize_t i)
    cdef check(self, Reader reader)
    cdef check_numbers(self, Reader reader, double* x, Py_ssize_t n)

cdef class Sparse(Matrix):
    cdef object arrays
    cdef Matrix dense
    cdef long long* starts
    cdef int* columns
    cdef long long* wide_columns
    cdef object row(self, Reader reader, Py_ssize_t i)
    cdef check(self, Reader reader)

cdef bint is_ordinary(object flat, object counts) except -1
