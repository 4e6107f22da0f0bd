// The names that generated kernels use, in CUDA C++. They are OpenCL's where it has one.

#define KERNEL extern "C" __global__ __launch_bounds__(THREADS)
#define GLOBAL
#define INLINE __forceinline__
#define NOINLINE __noinline__
#define BLOCK_INDEX blockIdx.x
#define THREAD_INDEX threadIdx.x

typedef signed char schar;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
static_assert(sizeof(long) == 8);

#define as_float(bits) __uint_as_float(bits)
#define as_double(bits) __longlong_as_double(bits)
#define as_uint(value) __float_as_uint(value)
#define as_ulong(value) ((ulong)__double_as_longlong(value))
#define mul_hi(a, b) __umulhi(a, b)

// These products are never fused with a sum.
#define multiply_float(a, b) __fmul_rn(a, b)
#define multiply_double(a, b) __dmul_rn(a, b)
// Nor these sums with a product that the compiler made, as from a division by 2.
#define add_float(a, b) __fadd_rn(a, b)
#define add_double(a, b) __dadd_rn(a, b)
#define subtract_float(a, b) __fsub_rn(a, b)
#define subtract_double(a, b) __dsub_rn(a, b)
