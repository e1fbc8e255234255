cimport cython
from onlinenb.core.budget cimport Budget
from onlinenb.core.channel cimport Channel
from onlinenb.core.classes cimport Classes
from onlinenb.core.event cimport Entry, Event
from onlinenb.core.field cimport Field

@cython.final
cdef class Schema:
    cdef readonly Classes classes
    cdef readonly object recipe, losses
    cdef Budget budget
    cdef readonly list fields, changes, optional
    cdef tuple ignored
    cdef dict by_name
    cdef readonly dict kinds
    cdef readonly Py_ssize_t load, max_values, max_fields, field_limit, version, layout
    cdef readonly object default_kind
    cdef Field new_field(self, object name)
    cdef Field field(self, object name)
    cdef register(self, Field field)
    cdef Field field_of(self, Event event, Entry* entry)
    cdef Channel channel_of(self, Entry* entry)
    cdef commit(self, Event event)
    cdef settle(self, Event event)
    cpdef bint is_over(self) noexcept
    cdef void charge(self, Channel channel, Py_ssize_t sign) noexcept
