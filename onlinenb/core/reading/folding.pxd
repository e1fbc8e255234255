cimport cython

@cython.final
cdef class Folding:
    cdef object fold, store
    cdef str special
    cdef int* codes
    cdef bytes utf8(self, str text)
    cdef int look_up(self, str character) except 0
