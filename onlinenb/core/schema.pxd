cimport cython
from onlinenb.core.channel cimport Channel
from onlinenb.core.classes cimport Classes
from onlinenb.core.field cimport Field

@cython.final
cdef class Schema:
    cdef Classes classes
    cdef readonly list fields
    cdef dict by_name, kinds
    cdef readonly Py_ssize_t kept
    cdef Py_ssize_t load, max_values, max_fields, stamp, layout
    cdef list active, noted, recent_names, recent_fields
    cdef Py_ssize_t size, noted_size
    cdef object default_kind
    cdef public bint numbered
    cdef bint has_presence, has_vocabulary
    cdef begin(self)
    cdef next_event(self)
    cdef Field field(self, object name, bint create)
    cdef Field field_at(self, Py_ssize_t position, object name, bint create)
    cdef Channel activate(self, Channel channel)
    cdef note(self, Field field, double number, double words)
    cdef finish(self)
    cdef commit(self)
    cdef settle(self)
