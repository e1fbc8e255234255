from onlinenb.core.field cimport Field
from onlinenb.core.reading.strings cimport Strings
from onlinenb.core.schema cimport Schema

cdef object plain(object value)
cdef double as_float(object whole) except? -1
cdef check_depth(Py_ssize_t depth)

cdef class Rules(Strings):
    cdef put_fields(self, dict x, object prefix, Py_ssize_t depth)
    cdef put(self, Field field, object value, Py_ssize_t depth)
    cdef put_other(self, Field field, object value, Py_ssize_t depth)
    cdef put_objects(self, object name, object items, Py_ssize_t depth)
    cdef put_list(self, Field field, object items, Py_ssize_t depth)
    cdef put_items(self, Field field, list items)
    cdef put_tokens(self, object tokens)
    cdef put_counts(self, dict counts, Py_ssize_t depth)
    cdef put_count(self, object token, double count)
    cpdef object token_named(self, object name)
