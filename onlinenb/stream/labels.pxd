cimport cython
from onlinenb.core.storage.table cimport Table
from onlinenb.stream.scorecard cimport Answer

@cython.final
cdef class Labels:
    cdef readonly list names, given
    cdef readonly dict numbers
    cdef dict spellings
    cdef public list notices
    cdef readonly bint keep_case
    cdef Table counts, freed
    cdef list free
    cdef public object collect
    cdef Py_ssize_t majority, previous, uses, novel
    cdef Py_ssize_t number(self, object label) except -1
    cdef arrive(self, Py_ssize_t label, Py_ssize_t instead_of)
    cdef void mask(self, Answer answer, Py_ssize_t serial) noexcept
