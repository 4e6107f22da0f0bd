#pragma once

// The points' type, and what a warp does with one number in each lane.

#include "neighbors/cuda/arguments.hpp"
#include "runtime/device/warp.cuh"

namespace numkiln::neighbors {

using device::kWarpSize;
using device::kWholeWarp;
using device::lane_index;
using device::not_a_number;

using T = device::Element<'f', constants::kRealSize>;
/// The bits of a T that is not negative, which order as it does, with NaN above all.
using Bits = decltype(device::ordered_bits(T{}));
inline constexpr int kDimension = constants::kDimension;
/// Loops over the axes are unrolled up to here.
inline constexpr int kUnrolledAxes = kDimension <= 16 ? kDimension : 8;

__forceinline__ float from_bits(unsigned bits) { return __uint_as_float(bits); }
__forceinline__ double from_bits(device::UInt64 bits) { return __longlong_as_double(bits); }

template <class Real = T>
__forceinline__ Real infinity() {
  return from_bits(0x7F800000U);
}
__forceinline__ bool is_finite(T value) { return fabs(value) < infinity(); }

/// Bits that order as floats of either sign do, and back.
__forceinline__ unsigned signed_order(float value) {
  const unsigned bits = __float_as_uint(value);
  return bits ^ (static_cast<int>(bits) < 0 ? ~0U : 0x80000000U);
}
__forceinline__ float from_signed_order(unsigned order) {
  return from_bits(order ^ (static_cast<int>(order) < 0 ? 0x80000000U : ~0U));
}

__forceinline__ bool is_valid(const T* row, int stride = 1) {
  T poison = 0;
#pragma unroll kUnrolledAxes
  for (int axis = 0; axis < kDimension; ++axis) poison = fma(row[axis * stride], T{0}, poison);
  return poison == 0;
}

__forceinline__ Int64 warp_number() {
  return Int64{blockIdx.x} * (blockDim.x / kWarpSize) + threadIdx.x / kWarpSize;
}

template <class Value>
__forceinline__ Value from_lane(Value value, int lane) {
  return __shfl_sync(kWholeWarp, value, lane);
}

__forceinline__ unsigned warp_min(unsigned value) { return ~device::group_max<kWarpSize>(~value); }

// These take no NaN.
__forceinline__ float warp_max(float value) {
  return from_signed_order(device::group_max<kWarpSize>(signed_order(value)));
}
__forceinline__ double warp_max(double value) {
#pragma unroll
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    value = fmax(value, __shfl_xor_sync(kWholeWarp, value, distance));
  }
  return value;
}
__forceinline__ T warp_min(T value) { return -warp_max(-value); }

/// The median of the finite values, or 0 if there is none.
__forceinline__ T warp_median(T value) {
  if (!is_finite(value)) value = infinity();
  const int finite = __popc(__ballot_sync(kWholeWarp, value < infinity()));
  int below = 0;
#pragma unroll
  for (int lane = 0; lane < kWarpSize; ++lane) below += from_lane(value, lane) < value ? 1 : 0;
  const T median = warp_max(2 * below < finite ? value : -infinity());
  return finite > 0 ? median : 0;
}

/// One of `count` places for each lane, from all over, at no fixed step.
__forceinline__ Int64 sample_place(Int64 count) {
  const unsigned lane = lane_index();
  return count * (lane * 256 + (lane * 157 & 255)) / (kWarpSize * 256);
}

}  // namespace numkiln::neighbors
