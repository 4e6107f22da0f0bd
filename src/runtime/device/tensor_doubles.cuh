#pragma once

// The tensor cores' product of doubles, from sm_80 on. It rounds as fused multiply-adds in the
// order of the depth do.

#include "runtime/device/basics.hpp"

namespace numkiln::device {

/// A warp adds the product of 8 x 4 and 4 x 8 numbers to 8 x 8. Lane 4g + t gives entry (g, t) of
/// the left and (t, g) of the right, and holds sums (g, 2t) and (g, 2t + 1).
__forceinline__ void add_product_8x4(double left, double right, double& even, double& odd) {
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(even), "+d"(odd)
               : "d"(left), "d"(right));
}

/// Two of those, one above the other. Hopper reaches its full rate only so.
__forceinline__ void add_product_16x4(const double (&left)[2], double right, double& upper_even,
                                      double& upper_odd, double& lower_even, double& lower_odd) {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
      "{%0, %1, %2, %3};"
      : "+d"(upper_even), "+d"(upper_odd), "+d"(lower_even), "+d"(lower_odd)
      : "d"(left[0]), "d"(left[1]), "d"(right));
#else
  add_product_8x4(left[0], right, upper_even, upper_odd);
  add_product_8x4(left[1], right, lower_even, lower_odd);
#endif
}

}  // namespace numkiln::device
