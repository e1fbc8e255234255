cimport cython

@cython.final
cdef class Record:
    cdef readonly object id, label, features
    cdef readonly bytes raw
    cdef readonly bint has_features, speaks_of_label, forgets

cdef class Decoder:
    cdef readonly object dialect
    cpdef Record decode(self, object record)
    cpdef Record recall(self, bytes raw)
    cdef foresee(self, list records)
    cdef Record decode_at(self, list records, Py_ssize_t i)
