cimport cython
from onlinenb.core.channel cimport Channel
from onlinenb.core.field cimport Field
from onlinenb.core.schema cimport Schema
from onlinenb.core.shape cimport Numbers, Shape

@cython.final
cdef class Reader:
    cdef Schema schema
    cdef Shape shape
    cdef public list problems
    cdef object bag_kind, last_text
    cdef Py_ssize_t last_stamp
    cdef bint create, dry, as_text, keep_case, binarize
    cdef double threshold
    cdef read(self, object x, bint create)
    cdef read_numbers(self, Numbers x, bint create)
    cdef begin(self, bint create)
    cdef fill(self, object x)
    cdef fill_fields(self, dict x, object prefix, Py_ssize_t depth)
    cdef put(self, Field field, object value, Py_ssize_t depth)
    cdef put_number(self, Field field, double x, object given)
    cdef put_string(self, Field field, str text)
    cdef put_category(self, Field field, object value)
    cdef put_other(self, Field field, object value, Py_ssize_t depth)
    cdef put_text(self, Channel bag, str text)
    cdef put_tokens(self, Channel bag, object tokens)
    cdef put_counts(self, Channel bag, dict counts, Py_ssize_t depth)
    cdef put_count(self, Channel bag, object token, double count)
    cdef Channel bag(self, object kind)
    cdef str folded(self, Field field, str text)
