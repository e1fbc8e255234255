cdef void descend_lanes(float* weights, const float* gradients, const float* rates, float rate, float damping) noexcept
cdef void descend(double* weight, double* squares, float gradient, float rate) noexcept
