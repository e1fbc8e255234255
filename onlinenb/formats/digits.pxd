cdef double leading_number(const char* text, Py_ssize_t mark, Py_ssize_t* size) noexcept nogil
