cimport cython
from onlinenb.core.event cimport Event
from onlinenb.stream.learner cimport Learner
from onlinenb.stream.scorecard cimport Answer

@cython.final
cdef class Answerer:
    cdef Learner predictor
    cdef Answer answer
    cdef double min_confidence
    cdef Py_ssize_t explained, top
    cdef object threshold, source
    cdef double least
    cdef tuple echo
    cdef pass_over(self)
    cdef predict(self, Event event, bint in_stream, bint labelled)
    cdef adopt(self, double* scores)
    cdef dict line(self, object id, Py_ssize_t label, Event event, bint is_fresh)
    cdef choose_by_threshold(self)
    cdef dict echoed(self)
