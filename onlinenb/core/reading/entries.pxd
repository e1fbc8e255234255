from onlinenb.core.event cimport Entry, Event
from onlinenb.core.field cimport Field
from onlinenb.core.reading.bag cimport Bag
from onlinenb.core.schema cimport Schema

cdef class Entries:
    cdef Schema schema
    cdef readonly Event event
    cdef Bag bag
    cdef readonly list problems
    cdef dict new_fields
    cdef list counted
    cdef public bint numbered
    cdef bint create, dry, lenient, as_text, keep_case, binarize, has_facets
    cdef Py_ssize_t most_tokens
    cdef double threshold
    cdef Field field(self, object name, bint create)
    cdef Entry* entry(self, Field field, Py_ssize_t role, double number) except NULL
    cdef open(self, Field field, Py_ssize_t role, double words)
    cdef Field facet(self, Field owner, Py_ssize_t facet, bint create)
    cdef put_token(self, Field field, object token)
