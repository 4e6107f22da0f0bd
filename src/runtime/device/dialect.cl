// The names that generated kernels use, in OpenCL C.

#pragma OPENCL FP_CONTRACT OFF
#if NEEDS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define KERNEL __kernel
#define GLOBAL __global
#define INLINE __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
// A device may have smaller work groups than a block.
#define BLOCK_INDEX ((uint)get_global_id(0) / THREADS)
#define THREAD_INDEX ((uint)get_global_id(0) % THREADS)

typedef char schar;

#define multiply_float(a, b) ((a) * (b))
#define multiply_double(a, b) ((a) * (b))
#define add_float(a, b) ((a) + (b))
#define add_double(a, b) ((a) + (b))
#define subtract_float(a, b) ((a) - (b))
#define subtract_double(a, b) ((a) - (b))
