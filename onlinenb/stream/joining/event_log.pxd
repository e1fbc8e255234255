cimport cython
from onlinenb.stream.joining.entries cimport Header, Slot
from onlinenb.stream.scorecard cimport Answer

@cython.final
cdef class EventLog:
    cdef readonly Py_ssize_t limit, size_limit, segment_size, size, first, next, base
    cdef readonly list segments, starts
    cdef readonly object stored
    cdef dict editions
    cdef object slot_store, head_store
    cdef Slot* slots
    cdef long long* heads
    cdef char* tail
    cdef Py_ssize_t mask, used, room
    cdef Py_ssize_t find(self, str id) except -2
    cdef Slot* slot(self, Py_ssize_t serial) noexcept
    cdef char* entry(self, Py_ssize_t serial, Header* header) except NULL
    cdef Py_ssize_t add(self, str id, bytes raw, Py_ssize_t dialect, Answer answer, Py_ssize_t label, double clock) except -1
    cdef tuple recall(self, Py_ssize_t serial, Answer answer)
    cdef relabel(self, Py_ssize_t serial, Py_ssize_t label, double clock)
    cdef char* reserve(self, Py_ssize_t size) except NULL
    cdef link(self, Header* header, const char* id, long long position)
    cdef void chain(self, Py_ssize_t serial) noexcept
    cdef grow(self, Py_ssize_t capacity)
    cdef read_segment(self, object segment, Py_ssize_t number, Py_ssize_t labels, Py_ssize_t dialects)
    cdef Py_ssize_t at_risk(self) except -1
