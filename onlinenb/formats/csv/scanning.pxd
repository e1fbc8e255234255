cimport cython
from onlinenb.core.storage.table cimport Table

cdef struct Cell:
    int column, start, size

cdef struct Line:
    const char* text
    Py_ssize_t size, width
    Cell* cells  # those that were left
    Py_ssize_t left

cdef double plain_number(const char* text, Py_ssize_t size, Py_ssize_t mark) noexcept

@cython.final
cdef class Scan:
    cdef readonly list rows
    cdef object plan, line_store, cell_store
    cdef Py_ssize_t separator, size, columns
    cdef int* places
    cdef Table block
    cdef Line* lines
    cdef void read(self, Line* line, double* values) noexcept nogil
