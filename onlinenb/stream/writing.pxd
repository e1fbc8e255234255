cimport cython
from onlinenb.core.event cimport Event
from onlinenb.stream.answering cimport Answerer

@cython.final
cdef class Lines:
    cdef list values, joints, names, keys
    cdef dict choices, endings
    cdef add(self, Answerer answerer, object id, Py_ssize_t label, Event event, bint is_fresh)
    cdef put(self, bytes joint, object value)
    cdef follow(self, object names)
    cdef bytes take(self)
