cdef void descend_lanes(float* weights, const float* gradients, const float* rates, float rate, float damping) noexcept
cdef void descend(double* weight, double* squares, float gradient, float rate) noexcept
cdef void descend_classes(double* weights, Py_ssize_t width, const int* classes, const float* gradients, Py_ssize_t size, float rate) noexcept
