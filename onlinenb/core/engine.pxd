from onlinenb.core.channel cimport Channel
from onlinenb.core.classes cimport Classes
from onlinenb.core.event cimport Event, Value
from onlinenb.core.likelihoods.prior cimport Prior
from onlinenb.core.lock cimport Lock
from onlinenb.core.reading.reader cimport Reader
from onlinenb.core.schema cimport Schema
from onlinenb.core.storage.table cimport Table

cdef class Engine(Lock):
    cdef readonly object settings
    cdef readonly Classes classes
    cdef readonly Schema schema
    cdef readonly Reader reader
    cdef readonly Prior prior
    cdef public object columns
    cdef public list lineage
    cdef bint has_unlearned
    cdef Table results
    cdef double* scores
    cdef double* proba
    cdef bint smoothed
    cdef readonly bint empty
    cdef double var_smoothing, next_field_try, next_class_try
    cpdef Py_ssize_t class_of(self, object label) except -1
    cdef tick(self, Py_ssize_t c)
    cdef rescale(self, Py_ssize_t h, Py_ssize_t first, Py_ssize_t end, double factor)
    cdef credit(self, Py_ssize_t c, double w, double* stored)
    cdef learn(self, Event event, Py_ssize_t c, double w)
    cdef count(self, Event event, Py_ssize_t c, double w, double* stored)
    cdef settle(self, Event event)
    cpdef follow_schema(self)
    cdef Py_ssize_t lacks(self, Event event, Py_ssize_t c, double w) except -2
    cdef unlearn(self, Event event, Py_ssize_t c, double w, double age)
    cdef discount(self, Event event, Py_ssize_t c, double w, double* stored)
    cdef smooth(self)
    cdef score(self, Event event)
    cdef ask(self, Event event, bint labelled)
    cdef score_bag(self, Channel channel, Value* value, double* scores)
    cdef object parts(self, Event event)
    cdef Py_ssize_t best(self, double* scores) noexcept
    cdef Py_ssize_t normalise(self, double* scores, double* proba) noexcept
