cimport cython
from onlinenb.core.engine cimport Engine
from onlinenb.core.event cimport Event
from onlinenb.core.reading.reader cimport Reader
from onlinenb.stream.labels cimport Labels

@cython.final
cdef class Learner:
    cdef readonly Engine engine
    cdef Reader reader
    cdef Labels labels
    cdef list names, classes
    cdef object number_store
    cdef short* numbers
    cdef short* by_class
    cdef Py_ssize_t version, layout, matched
    cdef follow(self)
    cdef Py_ssize_t find(self, Py_ssize_t label) except -2
    cdef object spelling(self, Py_ssize_t label)
    cdef Py_ssize_t class_of(self, Py_ssize_t label) except -1
    cdef Event read_quietly(self, object features, bint create)
    cdef teach(self, Event event, Py_ssize_t label, Py_ssize_t old, double age)
    cdef unteach(self, object features, Py_ssize_t label, double age)
