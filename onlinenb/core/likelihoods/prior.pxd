from onlinenb.core.likelihoods.counts cimport Counts

cdef class Prior(Counts):
    cdef bint uniform, unused
    cdef list fixed
    cdef prepare(self)
    cdef add_to(self, double* scores)
