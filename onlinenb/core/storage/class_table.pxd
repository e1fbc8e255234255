cimport cython
from onlinenb.core.classes cimport Classes
from onlinenb.core.storage.table cimport Table

# One row's cells: `size` of them in each block, and the blocks `step` apart.
cdef struct Row:
    double* cells
    unsigned short* classes  # NULL where they are simply 0, 1, 2...
    Py_ssize_t size, step

@cython.final
cdef class ClassTable:
    cdef Classes classes
    cdef readonly Table dense
    cdef readonly Py_ssize_t rows, blocks
    cdef unsigned short** lists
    cdef Py_ssize_t room, list_bytes
    cdef double dense_share
    cdef void row(self, Py_ssize_t i, Row* row) noexcept
    cdef double* find(self, Py_ssize_t i, Py_ssize_t c, Py_ssize_t* step) noexcept
    cdef double* cell(self, Py_ssize_t i, Py_ssize_t c, Py_ssize_t* step) except NULL
    cdef double at(self, Py_ssize_t i, Py_ssize_t c) noexcept
    cdef double* line(self, Py_ssize_t i) noexcept
    cdef add(self, const int* rows, const double* times, Py_ssize_t size, Py_ssize_t c, const double* w)
    cdef void sum_rows(self, const int* rows, Py_ssize_t size, double* sums) noexcept
    cdef void sum_columns(self, double* sums) noexcept
    cdef void scale(self, Py_ssize_t block, Py_ssize_t first, Py_ssize_t end, double factor) noexcept
    cdef grow(self, Py_ssize_t rows)
    cdef reserve(self, Py_ssize_t rows)
    cdef pack_if_large(self, Py_ssize_t rows, Py_ssize_t count)
    cdef put(self, Py_ssize_t i, const double* line, Py_ssize_t width)
    cdef insert(self, Py_ssize_t i, Py_ssize_t c)
    cdef unsigned short* new_list(self, Py_ssize_t size) except NULL
    cdef void replace(self, Py_ssize_t i, unsigned short* new) noexcept
    cdef keep(self, const int* places)
    cdef Py_ssize_t row_bytes(self, Py_ssize_t i) noexcept
    cdef load_lists(self, bytes piece, Py_ssize_t rows, double low, double high)

cdef void fade(double* counts, Py_ssize_t rows, Py_ssize_t stride, Py_ssize_t size, double factor) noexcept
cdef Py_ssize_t list_size(Py_ssize_t size, Py_ssize_t blocks) noexcept
