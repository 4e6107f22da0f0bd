#pragma once

// The keys of each metric. cpu/keys-inl.hpp does the same arithmetic.

#include "neighbors/cuda/numbers.cuh"

namespace numkiln::neighbors {

inline constexpr auto kNorm = static_cast<Norm>(constants::kNorm);
inline constexpr bool kPeriodic = constants::kPeriodic != 0;

/// A NaN stays one.
__forceinline__ T combine(T key, T apart) {
  if constexpr (kNorm == Norm::kSquares) {
    return fma(apart, apart, key);
  } else if constexpr (kNorm == Norm::kSum) {
    return key + fabs(apart);
  } else {
    return from_bits(max(device::ordered_bits(key), device::ordered_bits(fabs(apart))));
  }
}

/// The lesser of `direct` and the way across the faces of the box, which on an open axis may be
/// NaN. `size` is that of the point's coordinate.
__forceinline__ T shorter(T direct, T query, T size, T face) {
  const T around = (face - fabs(query)) + fabs(face - size);
  return around < direct ? around : direct;
}

__forceinline__ T face_of(const Request& request, int axis) {
  return kPeriodic ? __ldg(static_cast<const T*>(request.box) + axis) / 2 : 0;
}

/// Takes one more axis of two points into `key`.
__forceinline__ T add_axis(T key, T query, T point, T face) {
  const T apart = point - query;
  return combine(key, kPeriodic ? shorter(fabs(apart), query, fabs(point), face) : apart);
}

/// The same for a box. Rounding is monotonic, so no point in it has a smaller key.
__forceinline__ T add_box_axis(T key, T query, T low, T high, T face) {
  const T apart = fmax(fmax(low - query, query - high), T{0});
  return combine(key, kPeriodic ? shorter(apart, query, fmax(fabs(low), fabs(high)), face) : apart);
}

/// The query of a warp: in registers if it has few coordinates.
class Query {
 public:
  __forceinline__ Query(const T* row, int stride) : row_(row), stride_(stride) {
#pragma unroll
    for (int axis = 0; axis < kHeld; ++axis) held_[axis] = __ldg(row + axis * stride);
  }

  __forceinline__ T operator[](int axis) const {
    return kHeld == kDimension ? held_[axis] : __ldg(row_ + Int64{axis} * stride_);
  }

  __forceinline__ bool is_valid() const {
    if constexpr (kHeld == kDimension) return neighbors::is_valid(held_);
    bool finite = true;
    for (int axis = lane_index(); axis < kDimension; axis += kWarpSize) {
      finite = finite && is_finite((*this)[axis]);
    }
    return __all_sync(kWholeWarp, finite);
  }

 private:
  static constexpr int kHeld = kUnrolledAxes == kDimension ? kDimension : 1;

  const T* row_;
  int stride_;
  T held_[kHeld];
};

}  // namespace numkiln::neighbors
