cimport cython

@cython.final
cdef class Parser:
    cdef readonly object dialect
    cdef object decode, id, label
    cdef tuple id_paths, label_paths, ignored
    cdef bint has_features
    cdef dict parse(self, bytes raw)
