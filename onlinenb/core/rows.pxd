from onlinenb.core.reader cimport Reader
from onlinenb.core.schema cimport Schema

cdef class Rows:
    cdef readonly Py_ssize_t size
    cdef readonly object names, source
    cdef fill(self, Reader reader, Py_ssize_t i)
    cdef load(self, Reader reader, Py_ssize_t i, bint create)
    cdef check(self, Reader reader)
    cdef check_each(self, Reader reader)

cdef class Matrix(Rows):
    cdef double* data
    cdef Py_ssize_t width, row_step, column_step
    cdef readonly bint has_missing
    cdef fill(self, Reader reader, Py_ssize_t i)
    cdef check(self, Reader reader)
    cdef check_numbers(self, Reader reader, double* x, Py_ssize_t n)

cdef class Sparse(Matrix):
    cdef object arrays, scratch
    cdef long long* starts
    cdef int* columns
    cdef fill(self, Reader reader, Py_ssize_t i)
    cdef check(self, Reader reader)

cdef bint is_plain(Schema schema, Rows rows) except -1
cdef bint is_ordinary(object flat, object counts) except -1
