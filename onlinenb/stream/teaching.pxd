from onlinenb.core.event cimport Event
from onlinenb.formats.decoder cimport Record
from onlinenb.stream.answering cimport Answerer
from onlinenb.stream.joining.joiner cimport Joiner
from onlinenb.stream.labels cimport Labels
from onlinenb.stream.learner cimport Learner
from onlinenb.stream.scorecard cimport Scorecard

cdef class Teaching:
    cdef readonly object options
    cdef readonly Labels labels
    cdef readonly Joiner joiner
    cdef public Scorecard scorecard
    cdef readonly object patience
    cdef Learner learner
    cdef Answerer answerer
    cdef bint learns, assumes
    cdef Py_ssize_t delay, layout, at, labelled
    cdef object outcome
    cdef notice(self, str kind, str text)
    cdef reply(self, object id, str status)
    cdef Py_ssize_t number_to_learn(self, object label) except -1
    cdef Py_ssize_t number_if_room(self, object label, object early) except -2
    cdef late_label(self, Record record)
    cdef str join(self, Py_ssize_t serial, Py_ssize_t label)
    cdef take_back(self, Py_ssize_t serial)
    cdef withdraw(self, Record record)
    cdef assume(self)
    cdef score(self, Py_ssize_t label, Py_ssize_t old, bint late)
    cdef learn(self, Event event, object features, Py_ssize_t label, Py_ssize_t old, double age)
