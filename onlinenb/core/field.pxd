cimport cython
from onlinenb.core.channel cimport Channel
from onlinenb.core.classes cimport Classes
from onlinenb.core.event cimport Entry

@cython.final
cdef class Field:
    cdef readonly object name
    cdef readonly str kind
    cdef readonly Py_ssize_t index
    cdef readonly Channel number, category, text
    cdef Classes classes
    cdef object recipe
    cdef list changes
    cdef unsigned long long code
    cdef bint inferred, ignored, settled, wants_number, wants_category
    cdef double numbers, strings, times, words, high, rises, falls
    cdef readonly Py_ssize_t facet
    cdef Py_ssize_t facets, timing, lean, run
    cdef list facet_names
    cdef object habits
    cdef bint has_plain_words
    cdef Py_ssize_t place
    cdef dict spellings, first_spellings
    cdef Channel channel(self, Py_ssize_t role)
    cdef Channel opened(self, Py_ssize_t role, object kind)
    cdef bint takes_numbers(self) noexcept
    cdef bint runs_past(self, double x) noexcept
    cdef bint has_codes(self, str digits) except -1
    cdef bint tally(self, Entry* entry) noexcept
    cdef bint looks_like_text(self) noexcept
    cdef Py_ssize_t distinct(self) noexcept
    cdef bint has(self, Py_ssize_t facet) noexcept
    cdef bint reads_numerals(self) noexcept
    cdef void follow(self, bint is_number) noexcept
    cdef bint is_young(self) noexcept
    cdef bint is_plainly_numeric(self) noexcept
