cimport cython

cdef unsigned long long hashed(const char* key, Py_ssize_t length) noexcept

@cython.final
cdef class Index:
    cdef object slot_store, end_store, byte_store
    cdef unsigned long long* slots
    cdef long long* ends
    cdef char* bytes
    cdef readonly Py_ssize_t size
    cdef Py_ssize_t mask, room
    cdef Py_ssize_t probe(self, const char* key, Py_ssize_t length, unsigned long long code) noexcept
    cdef Py_ssize_t find(self, const char* key, Py_ssize_t length) noexcept
    cdef Py_ssize_t add(self, const char* key, Py_ssize_t length) except -1
    cdef truncate(self, Py_ssize_t size)
    cdef rebuild(self, object ends, object keys, Py_ssize_t rows)
    cdef reserve_bytes(self, Py_ssize_t room)
    cpdef bytes key(self, Py_ssize_t row)
