#pragma once

// Exchanges within groups of `Width` neighbouring lanes. The whole warp must take part.

#include "runtime/device/number.cuh"

namespace numkiln::device {

inline constexpr unsigned kWholeWarp = 0xFFFFFFFF;

__forceinline__ int lane_index() { return threadIdx.x % kWarpSize; }

/// The value of the group's lane `source`.
template <int Width, class T>
__forceinline__ T from_lane(T value, int source) {
  if constexpr (kIsComplex<T>) {
    return {from_lane<Width>(value.re, source), from_lane<Width>(value.im, source)};
  } else {
    return __shfl_sync(kWholeWarp, value, source, Width);
  }
}

/// The value of the lane whose index differs from this one's by the bits of `distance`.
template <class T>
__forceinline__ T across(T value, int distance) {
  if constexpr (kIsComplex<T>) {
    return {across(value.re, distance), across(value.im, distance)};
  } else {
    return __shfl_xor_sync(kWholeWarp, value, distance);
  }
}

/// Every lane of a group gets the same bits.
template <int Width, class T>
__forceinline__ T group_sum(T value) {
#pragma unroll
  for (int distance = Width / 2; distance > 0; distance /= 2) {
    value = plus(value, across(value, distance));
  }
  return value;
}

template <int Width>
__forceinline__ unsigned group_max(unsigned value) {
  // From sm_80 on, one instruction reduces the whole warp; two of them still beat four shuffles.
  [[maybe_unused]] const auto warp_max = [](unsigned own) {
    asm volatile("redux.sync.max.u32 %0, %0, 0xffffffff;" : "+r"(own));
    return own;
  };
  if constexpr (Width == kWarpSize && __CUDA_ARCH__ >= 800) {
    value = warp_max(value);
  } else if constexpr (Width == kWarpSize / 2 && __CUDA_ARCH__ >= 800) {
    const bool upper = lane_index() >= Width;
    const unsigned lower_max = warp_max(upper ? 0 : value);
    const unsigned upper_max = warp_max(upper ? value : 0);
    value = upper ? upper_max : lower_max;
  } else {
#pragma unroll
    for (int distance = Width / 2; distance > 0; distance /= 2) {
      value = max(value, across(value, distance));
    }
  }
  return value;
}

template <int Width>
__forceinline__ UInt64 group_max(UInt64 value) {
  const auto high = static_cast<unsigned>(value >> 32);
  const unsigned best_high = group_max<Width>(high);
  const unsigned best_low = group_max<Width>(high == best_high ? static_cast<unsigned>(value) : 0U);
  return static_cast<UInt64>(best_high) << 32 | best_low;
}

/// The last lane of the group whose bit is set, counted within the warp; else -1.
template <int Width>
__forceinline__ int last_of_group(unsigned lanes) {
  const unsigned group = kWholeWarp >> (kWarpSize - Width) << (lane_index() & ~(Width - 1));
  return 31 - __clz(lanes & group);
}

template <int Width>
__forceinline__ int lane_where(bool condition) {
  return last_of_group<Width>(__ballot_sync(kWholeWarp, condition));
}

/// The bits of a number that is not negative, which order as it does, with NaN above all.
__forceinline__ unsigned ordered_bits(float size) { return __float_as_uint(size); }
__forceinline__ UInt64 ordered_bits(double size) { return __double_as_longlong(size); }

__forceinline__ float size_from(unsigned bits) { return __uint_as_float(bits); }
__forceinline__ double size_from(UInt64 bits) { return __longlong_as_double(bits); }

}  // namespace numkiln::device
