cimport cython
from onlinenb.core.classes cimport Classes
from onlinenb.core.event cimport Event
from onlinenb.core.schema cimport Schema
from onlinenb.core.sizes cimport HORIZONS, SAMPLE_SIZE
from onlinenb.core.storage.table cimport Table

# What is known of an event in the sample. All but the fingerprint is stored as it is laid out.
cdef struct Member:
    double stored[HORIZONS]  # its weight in the counts, at each horizon
    double error  # when it was last scored
    long long step  # at which that was
    long long serial  # in order of learning
    int label, rival

cdef unsigned long long fingerprint(Schema schema, Event event) noexcept

@cython.final
cdef class Sample:
    cdef Classes classes
    cdef Schema schema
    cdef readonly list events, by_class
    cdef list free
    cdef object member_store, print_store
    cdef Member* members
    cdef unsigned long long* fingerprints
    cdef Table chances
    cdef int memories[SAMPLE_SIZE]
    cdef readonly Py_ssize_t size, memory, steps, added
    cdef unsigned long long seed
    cdef double importance, coverage
    cdef widen(self, Py_ssize_t width)
    cdef double random(self) noexcept
    cdef Py_ssize_t add(self, Event event, unsigned long long mark, Member* member) except -1
    cdef Py_ssize_t place(self, unsigned long long mark, Member* member, Py_ssize_t memory) except -1
    cdef remove(self, Py_ssize_t c, Py_ssize_t i)
    cdef bint take(self, unsigned long long mark, Py_ssize_t c, double w, Member* found) except -1
    cdef bint weigh_classes(self) noexcept
    cdef Py_ssize_t draw(self) except -1
    cdef rescale(self, Py_ssize_t h, Py_ssize_t first, Py_ssize_t end, double factor)
    cdef translate(self, Event event, Event out, list fields)
