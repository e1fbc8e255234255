cimport cython

cdef unsigned long long hashed(const char* key, Py_ssize_t length) noexcept
cdef unsigned long long stable_hash(const char* key, Py_ssize_t length, unsigned long long seed) noexcept

@cython.final
cdef class Vocabulary:
    cdef object slot_store, end_store, byte_store, column_store
    cdef unsigned long long* slots
    cdef long long* ends
    cdef char* bytes
    cdef int* columns
    cdef readonly Py_ssize_t size, load
    cdef Py_ssize_t mask, room, column_room
    cdef Py_ssize_t probe(self, const char* key, Py_ssize_t length, unsigned long long code) noexcept
    cdef Py_ssize_t find(self, const char* key, Py_ssize_t length) noexcept
    cdef Py_ssize_t find_hashed(self, const char* key, Py_ssize_t length, unsigned long long code) noexcept
    cdef Py_ssize_t add(self, const char* key, Py_ssize_t length) except -1
    cdef Py_ssize_t add_hashed(self, const char* key, Py_ssize_t length, unsigned long long code) except -1
    cdef Py_ssize_t row_of(self, object token, bint add) except -2
    cdef Py_ssize_t row_of_number(self, double number, bint add) except -2
    cdef void clear(self) noexcept
    cdef reserve_rows(self, Py_ssize_t rows)
    cdef reserve_bytes(self, Py_ssize_t room)
    cdef bint index_keys(self) noexcept
    cdef void keep(self, const int* places) noexcept
    cpdef bytes key(self, Py_ssize_t row)
    cdef Py_ssize_t memory(self) noexcept
