from onlinenb.core.index cimport Index
from onlinenb.core.table cimport Table

cdef class Value:
    cdef double number
    cdef int* rows
    cdef double* counts
    cdef Py_ssize_t size, room
    cdef double documents, length
    cdef readonly Index vocabulary
    cdef readonly Py_ssize_t known, load
    cdef object row_store, count_store, place_store, column_store
    cdef int* places
    cdef int* columns
    cdef Py_ssize_t place_room, column_room
    cdef clear(self)
    cdef reserve(self, Py_ssize_t room)
    cdef put(self, Py_ssize_t row, double count)
    cdef put_bytes(self, const char* key, Py_ssize_t length)
    cdef Py_ssize_t row_of(self, object token) except -1
    cdef Py_ssize_t row_of_number(self, double number) except -1
    cdef Py_ssize_t commit(self) except -1
    cdef renumbered(self)
