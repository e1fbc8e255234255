cimport cython
from onlinenb.core.channel cimport Channel
from onlinenb.core.classes cimport Classes

@cython.final
cdef class Field:
    cdef readonly object name
    cdef readonly str kind
    cdef readonly Channel number, category, text
    cdef Classes classes
    cdef bint inferred, ignored, settled, wants_number, wants_category
    cdef double numbers, strings, words, high, rises, falls
    cdef double read_number, read_words
    cdef dict spellings, first_spellings
    cdef Channel numbers_channel(self)
    cdef Channel categories_channel(self)
    cdef Channel text_channel(self)
    cdef bint runs_past(self, double x) noexcept
    cdef bint tally(self) except -1
    cdef bint looks_like_text(self) noexcept
    cdef bint has_text(self) noexcept
