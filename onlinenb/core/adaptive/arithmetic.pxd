cdef void take_logs(float* x, Py_ssize_t n) noexcept
cdef double softmax(const double* scores, const double* allowed, Py_ssize_t count, double* proba) noexcept
