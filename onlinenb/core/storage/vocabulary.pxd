cimport cython

cdef unsigned long long hashed(const char* key, Py_ssize_t length) noexcept
cdef unsigned long long stable_hash(const char* key, Py_ssize_t length, unsigned long long seed) noexcept

cdef struct Slot:
    unsigned long long head  # a short key whole, or else its start
    unsigned int tag  # a hash, above the key's length up to 15
    int place  # its row plus one, or 0 if the slot is empty

# A token in a text. Its place is its row, or its place in an event.
cdef struct Span:
    int start, end, role, place

@cython.final
cdef class Vocabulary:
    cdef object slot_store, end_store, byte_store, column_store
    cdef Slot* slots
    cdef long long* ends
    cdef char* bytes
    cdef int* columns
    cdef readonly Py_ssize_t size, load
    cdef unsigned int epoch
    cdef Py_ssize_t mask, room, column_room
    cdef Slot* probe(self, const char* key, Py_ssize_t length, Slot* wanted) noexcept
    cdef Slot* search(self, const char* key, Py_ssize_t length, Slot* wanted) noexcept
    cdef Py_ssize_t find(self, const char* key, Py_ssize_t length) noexcept
    cdef void find_all(self, const char* text, Span* spans, Py_ssize_t count) noexcept
    cdef Py_ssize_t add(self, const char* key, Py_ssize_t length) except -1
    cdef Py_ssize_t row_of(self, object token, bint add) except -2
    cdef Py_ssize_t row_of_number(self, double number, bint add) except -2
    cdef void clear(self) noexcept
    cdef reserve_rows(self, Py_ssize_t rows)
    cdef reserve_bytes(self, Py_ssize_t room)
    cdef bint index_keys(self) noexcept
    cdef void keep(self, const int* places) noexcept
    cpdef bytes key(self, Py_ssize_t row)
    cdef Py_ssize_t memory(self) noexcept
