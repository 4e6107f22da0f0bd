#pragma once

// Division without the divide instruction. The plain reciprocal of a subnormal number overflows, as
// does the squared modulus of a large or small complex one, so both sides of a quotient are first
// scaled by a power of two.

#include "runtime/device/warp.cuh"

namespace numkiln::device {

/// The power of two that brings `size` between 1 and 2, or as near as a normal number can.
__forceinline__ float normalizer(float size) {
  return __int_as_float(0x7F000000 - min(__float_as_int(size) & 0x7F800000, 0x7E800000));
}
__forceinline__ double normalizer(double size) {
  return __hiloint2double(0x7FE00000 - min(__double2hiint(size) & 0x7FF00000, 0x7FD00000), 0);
}

// 1 / x to about an ulp, for x far from overflow and underflow.
__forceinline__ float rough_reciprocal(float x) {
  float estimate;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
  return estimate;
}
__forceinline__ double rough_reciprocal(double x) {
  double estimate;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
  const double error = fma(-x, estimate, 1.0);
  return fma(estimate, fma(error, error, error), estimate);
}

/// Corrects `numerator * inverse` by its remainder, which makes it exact wherever the quotient is.
template <class Real>
__forceinline__ Real quotient(Real numerator, Real denominator, Real inverse) {
  const Real estimate = numerator * inverse;
  return fma(fma(-estimate, denominator, numerator), inverse, estimate);
}

/// The real part of a conj(b).
template <class Real>
__forceinline__ Real dot(Complex<Real> a, Complex<Real> b) {
  return fma(a.re, b.re, a.im * b.im);
}

// The imaginary part. These products are never fused, so that equal ones cancel.
__forceinline__ float cross(Complex<float> a, Complex<float> b) {
  return __fmul_rn(a.im, b.re) - __fmul_rn(a.re, b.im);
}
__forceinline__ double cross(Complex<double> a, Complex<double> b) {
  return __dmul_rn(a.im, b.re) - __dmul_rn(a.re, b.im);
}

/// Divides by one multiplication with the reciprocal. It is scaled to above a half and at most one,
/// so a scaled numerator overflows only if the quotient does.
template <class T>
class Divisor {
 public:
  Divisor() = default;
  __forceinline__ explicit Divisor(T value)
      : scale_(normalizer(size_from(ordered_bits(magnitude(value)) - 1)) / 2) {
    const auto inverse_of = [](RealOf<T> x) {
      return quotient(RealOf<T>{1}, x, rough_reciprocal(x));
    };
    const T scaled = scale(value, scale_);
    if constexpr (kIsComplex<T>) {
      reciprocal_ = scale(conjugate(scaled), inverse_of(dot(scaled, scaled)));
    } else {
      reciprocal_ = inverse_of(scaled);
    }
  }

  __forceinline__ T divide(T numerator) const {
    return multiply(scale(numerator, scale_), reciprocal_);
  }

 private:
  RealOf<T> scale_;
  T reciprocal_;
};

/// Gives the multipliers of an elimination. They are exact for an entry that is the pivot times a
/// power of two, so a repeated row cancels to zeros and is found to be singular.
template <class T>
class Pivot {
 public:
  using Real = RealOf<T>;

  Pivot() = default;

  /// With `survives_zero`, a zero counts as one, so a singular matrix still gets finite factors.
  __forceinline__ Pivot(T value, bool survives_zero)
      : scale_(normalizer(magnitude(value))), scaled_(scale(value, scale_)) {
    if (survives_zero && magnitude(value) == 0) scaled_ = T{1};
    inverse_ = rough_reciprocal(denominator());
  }

  /// Zero unless `wanted`, for a finite entry.
  __forceinline__ T multiplier(T entry, bool wanted = true) const {
    const T scaled = scale(entry, wanted ? scale_ : Real{0});
    if constexpr (kIsComplex<T>) {
      return {quotient(dot(scaled, scaled_), denominator(), inverse_),
              cross(scaled, scaled_) * inverse_};
    } else {
      return quotient(scaled, scaled_, inverse_);
    }
  }

  /// That of another lane of the warp.
  __forceinline__ Pivot from_lane(int lane) const {
    Pivot other;
    other.scale_ = device::from_lane<kWarpSize>(scale_, lane);
    other.scaled_ = device::from_lane<kWarpSize>(scaled_, lane);
    other.inverse_ = device::from_lane<kWarpSize>(inverse_, lane);
    return other;
  }

 private:
  __forceinline__ Real denominator() const {
    if constexpr (kIsComplex<T>) {
      return dot(scaled_, scaled_);
    } else {
      return scaled_;
    }
  }

  Real scale_;
  T scaled_;
  Real inverse_;
};

}  // namespace numkiln::device
