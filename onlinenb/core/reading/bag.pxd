cimport cython
from onlinenb.core.event cimport Entry, Event
from onlinenb.core.storage.vocabulary cimport Vocabulary

cdef commit_tokens(Event event, Entry* entry, Vocabulary vocabulary)

@cython.final
cdef class Bag:
    cdef Event event
    cdef Vocabulary vocabulary
    cdef Py_ssize_t entry, start, most, mask, indexed
    cdef object slot_store
    cdef long long* slots
    cdef long long stamp
    cdef bint only_known
    cdef void open(self, Entry* entry, Vocabulary vocabulary, Py_ssize_t most) noexcept
    cdef append(self, Py_ssize_t row, double count)
    cdef Py_ssize_t put(self, Py_ssize_t row, double count) except -2
    cdef reindex(self)
    cdef Py_ssize_t put_bytes(self, const char* key, Py_ssize_t length, double count) except -2
    cdef Py_ssize_t row_of(self, object token) except? -1
    cdef Py_ssize_t row_of_number(self, double number) except? -1
    cdef Vocabulary new_tokens(self)
    cdef void next_stamp(self) noexcept
