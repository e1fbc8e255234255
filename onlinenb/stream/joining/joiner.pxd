cimport cython
from onlinenb.formats.decoder cimport Decoder, Record
from onlinenb.stream.joining.event_log cimport EventLog
from onlinenb.stream.scorecard cimport Answer

# What a record is, given the events that are remembered.
cdef enum Kind:
    UNJOINED  # an event with no id, or one that is not to be remembered
    NEW
    LATE_LABEL
    REDELIVERY
    LABEL_WITH_EXTRAS
    REUSED_ID
    UPDATE

@cython.final
cdef class Joiner:
    cdef readonly EventLog log
    cdef readonly object waiting
    cdef object settings
    cdef list decoders
    cdef Decoder decoder
    cdef Py_ssize_t dialect, serial
    cdef str key
    cdef bint any_waiting, is_doubtful, upserts, assumes, was_labelled
    cdef Kind match(self, Record record, Answer answer) except *
    cdef object recall(self, Py_ssize_t serial, Answer answer)
    cdef Py_ssize_t remember(self, Record record, Answer answer, Py_ssize_t label, double clock) except -1
    cdef early_label(self)
    cdef keep_waiting(self, Record record, str place)
    cdef list expire(self, Py_ssize_t limit)
