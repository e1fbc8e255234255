from onlinenb.core.event cimport Entry, Event
from onlinenb.core.field cimport Field
from onlinenb.core.reading.bag cimport Bag
from onlinenb.core.schema cimport Schema

cdef double LARGEST
cdef object plain(object value)
cdef double as_float(object whole) except? -1
cdef check_depth(Py_ssize_t depth)

cdef class Rules:
    cdef Schema schema
    cdef readonly Event event
    cdef Bag bag
    cdef readonly list problems
    cdef dict new_fields
    cdef list counted
    cdef public bint numbered
    cdef bint create, dry, lenient, as_text, keep_case, binarize
    cdef Py_ssize_t most_tokens
    cdef double threshold
    cdef Field field(self, object name, bint create)
    cdef Entry* entry(self, Field field, Py_ssize_t role, double number) except NULL
    cdef open(self, Field field, Py_ssize_t role, double words)
    cdef put_fields(self, dict x, object prefix, Py_ssize_t depth)
    cdef put(self, Field field, object value, Py_ssize_t depth)
    cdef put_number(self, Field field, double x, object given)
    cdef bint is_evidence(self, Field field, double x) noexcept
    cdef put_string(self, Field field, str text)
    cdef put_category(self, Field field, object value, bint is_code)
    cdef put_other(self, Field field, object value, Py_ssize_t depth)
    cdef put_text(self, str text)
    cdef put_tokens(self, object tokens)
    cdef put_counts(self, dict counts, Py_ssize_t depth)
    cdef put_count(self, object token, double count)
    cpdef object token_named(self, object name)
    cdef str folded(self, Field field, str text)
