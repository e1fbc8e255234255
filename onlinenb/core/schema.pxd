cimport cython
from onlinenb.core.channel cimport Channel
from onlinenb.core.classes cimport Classes
from onlinenb.core.event cimport Entry, Event
from onlinenb.core.field cimport Field

@cython.final
cdef class Schema:
    cdef readonly Classes classes
    cdef readonly object recipe
    cdef readonly list fields, changes
    cdef dict by_name
    cdef readonly dict kinds
    cdef readonly Py_ssize_t load, max_values, affordable, pruned, max_fields, version, layout
    cdef readonly object default_kind
    cdef Field new_field(self, object name)
    cdef Field field(self, object name)
    cdef register(self, Field field)
    cdef Field field_of(self, Event event, Entry* entry)
    cdef Channel channel_of(self, Entry* entry)
    cdef commit(self, Event event)
    cdef settle(self, Event event)
