#pragma once

#include "runtime/device/warp.cuh"

namespace numkiln::device {

/// The power of two that brings `size` between 1/2 and 1, or as near as a normal number can.
__forceinline__ float normalizer(float size) {
  return __int_as_float(0x7E800000 - min(__float_as_int(size) & 0x7F800000, 0x7E000000));
}
__forceinline__ double normalizer(double size) {
  return __hiloint2double(0x7FD00000 - min(__double2hiint(size) & 0x7FF00000, 0x7FC00000), 0);
}

// 1 / x for x far from overflow and underflow: the hardware's estimate and Newton's steps, without
// the branch that division needs for the extremes.
__forceinline__ float moderate_reciprocal(float x) {
  float estimate;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
  return fma(estimate, fma(-x, estimate, 1.0F), estimate);
}
__forceinline__ double moderate_reciprocal(double x) {
  double estimate;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
  const double error = fma(-x, estimate, 1.0);
  estimate = fma(estimate, fma(error, error, error), estimate);
  return fma(estimate, fma(-x, estimate, 1.0), estimate);
}

/// Divides by multiplying. The plain reciprocal of a subnormal number overflows, as does the
/// squared modulus of a large or small complex one, so both sides are first scaled by a power of
/// two. Dividing by zero gives zero, which lets a singular matrix finish its factorisation.
template <class T>
class Divisor {
 public:
  Divisor() = default;
  __forceinline__ explicit Divisor(T value) : scale_(normalizer(magnitude(value))) {
    using Real = RealOf<T>;
    const T scaled = scale(value, scale_);
    const bool zero = magnitude(value) == 0;
    if constexpr (kIsComplex<T>) {
      const Real square = fma(scaled.re, scaled.re, scaled.im * scaled.im);
      reciprocal_ = scale(conjugate(scaled), select(zero, Real{0}, moderate_reciprocal(square)));
    } else {
      reciprocal_ = select(zero, Real{0}, moderate_reciprocal(scaled));
    }
  }

  __forceinline__ T divide(T numerator) const {
    return multiply(scale(numerator, scale_), reciprocal_);
  }

  /// Zero unless `wanted`, for a finite numerator.
  __forceinline__ T divide_if(bool wanted, T numerator) const {
    return multiply(scale(numerator, wanted ? scale_ : RealOf<T>{0}), reciprocal_);
  }

  /// That of another lane of the warp.
  __forceinline__ Divisor from_lane(int lane) const {
    Divisor other;
    other.scale_ = device::from_lane<kWarpSize>(scale_, lane);
    other.reciprocal_ = device::from_lane<kWarpSize>(reciprocal_, lane);
    return other;
  }

 private:
  RealOf<T> scale_;
  T reciprocal_;
};

}  // namespace numkiln::device
