cimport cython
from onlinenb.core.storage.vocabulary cimport Vocabulary

# How a field's value was read. The first three number the field's channels.
cdef enum:
    NUMBER = 0
    CATEGORY = 1
    TEXT = 2
    STRAY = 3  # unusable, but it counts toward the field's kind

# What a string looks like, whatever it was read as.
cdef enum:
    WORDS, NUMERAL, TIME, BLANK

cdef struct Entry:
    int field  # its number in the schema, or -1 - k for new_fields[k]
    short role
    signed char scored, looks
    int start, size  # of its tokens
    double number  # for any other role: how many words it had, or NaN if it is not to be tallied

# One entry as a likelihood takes it.
cdef struct Value:
    double number
    int* rows
    double* counts
    Py_ssize_t size
    Py_ssize_t length  # of the whole bag, when this is a part of it
    double documents  # how many the bag is the sum of, or 0 for a single one

@cython.final
@cython.no_gc  # thousands are kept, and none is part of a cycle
cdef class Event:
    cdef Entry* entries
    cdef int* rows
    cdef double* counts
    cdef readonly Py_ssize_t size
    cdef Py_ssize_t room, tokens, token_room
    cdef list new_fields
    cdef Vocabulary new_tokens
    cdef bint is_known, is_crowded
    cdef void clear(self) noexcept
    cdef Entry* add(self, Py_ssize_t field, Py_ssize_t role, double number) except NULL
    cdef reserve(self, Py_ssize_t entries, Py_ssize_t tokens)
    cdef void value(self, Py_ssize_t i, Value* value) noexcept
    cdef assign(self, Event other)
    cdef bint equals(self, Event other) noexcept
    cdef Py_ssize_t memory(self) noexcept
