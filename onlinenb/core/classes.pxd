cimport cython
from onlinenb.core.budget cimport Budget
from onlinenb.core.clock cimport Clock
from onlinenb.core.storage.table cimport Table

@cython.final
cdef class Classes:
    cdef readonly object settings
    cdef readonly Clock clock
    cdef readonly Budget budget
    cdef readonly list labels, shown
    cdef dict lookup, spellings
    cdef readonly set declared
    cdef readonly Table weights
    cdef readonly Py_ssize_t count, width, version, layout
    cdef readonly object array
    cdef object order_store
    cdef long long* order
    cdef readonly Py_ssize_t visible, present
    cdef readonly double events
    cdef readonly double extra_variance
    cdef bint is_lone
    cpdef Py_ssize_t find(self, object label) except -2
    cdef Py_ssize_t add(self, object label) except -1
    cdef widen(self, Py_ssize_t width)
    cdef sort(self)
