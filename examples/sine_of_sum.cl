__kernel void sine_of_sum(__global const float* x, __global const float* y, __global float* z) {
  const size_t at = get_global_id(0);
  z[at] = sin(x[at] + y[at]);
}
