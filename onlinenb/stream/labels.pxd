cimport cython
from onlinenb.core.engine cimport Engine
from onlinenb.core.table cimport Table

@cython.final
cdef class Labels:
    cdef readonly list names, given
    cdef dict numbers, spellings
    cdef public list notices
    cdef bint keep_case
    cdef Table counts
    cdef Py_ssize_t majority, previous, uses
    cdef Py_ssize_t number(self, object label) except -1
    cdef arrive(self, Py_ssize_t label, Py_ssize_t instead_of)

@cython.final
cdef class Learner:
    cdef readonly Engine engine
    cdef Labels labels
    cdef list names, classes
    cdef short numbers[1000]
    cdef Py_ssize_t version, matched
    cdef follow(self)
    cdef Py_ssize_t class_of(self, Py_ssize_t label) except -1
