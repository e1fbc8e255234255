cimport cython
from cpython.pythread cimport PyThread_type_lock
from onlinenb.core.reading.reader cimport NumberRow
from onlinenb.core.storage.table cimport Table

cdef enum:
    MOST_OTHERS = 8  # values in a record that are not its numbers

cdef struct Line:
    const char* text
    Py_ssize_t size
    bint fits
    int starts[MOST_OTHERS]
    int ends[MOST_OTHERS]

@cython.final
cdef class Shape:
    cdef readonly tuple names
    cdef bytes joints
    cdef object plan_store
    cdef int* plan
    cdef const char* text
    cdef Py_ssize_t size
    cdef bint read(self, Line* line, double* values) noexcept nogil

@cython.final
@cython.no_gc
cdef class Scan:
    cdef Shape shape
    cdef list records
    cdef Table block
    cdef object line_store
    cdef Line* lines
    cdef Py_ssize_t size, ready, hits
    cdef PyThread_type_lock busy
    cdef void read(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil
    cdef void wait(self) noexcept
    cdef NumberRow numbers(self, Py_ssize_t i)
    cdef bytes other(self, Py_ssize_t i, Py_ssize_t k)
