from onlinenb.core.field cimport Field
from onlinenb.core.reading.entries cimport Entries
from onlinenb.core.reading.grams cimport Grams

cdef double LARGEST

cdef class Strings(Entries):
    cdef Grams grams
    cdef put_number(self, Field field, double x, object given)
    cdef bint is_evidence(self, Field field, double x) noexcept
    cdef put_string(self, Field field, str text)
    cdef put_inferred(self, Field field, str text)
    cdef object numeral(self, Field field, str text)
    cdef bint put_date(self, Field field, str text) except -1
    cdef bint put_timestamp(self, Field field, double x) except -1
    cdef put_time(self, Field field, object parts)
    cdef put_category(self, Field field, object value, bint is_code, Py_ssize_t looks)
    cdef put_plain_text(self, str text)
    cdef put_text(self, Field field, str text)
    cdef put_words(self, Field field, str text)
    cdef put_grams(self, Field field)
    cdef put_pieces(self, Field facet, str text)
    cdef str folded(self, Field field, str text)
    cdef bint open_grams(self, Field field, Py_ssize_t which) except -1
