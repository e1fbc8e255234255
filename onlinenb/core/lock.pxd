cdef class Lock:
    cdef bint busy
    cdef Py_ssize_t waiting
    cdef acquire(self)
    cdef wait(self)
    cdef make_way(self)
