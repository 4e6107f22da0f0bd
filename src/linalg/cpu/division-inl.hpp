// Division by multiplying. The plain reciprocal of a subnormal number overflows, as does the
// squared modulus of a large or small complex one, so both sides of a quotient are first scaled by
// a power of two.

#if defined(NUMKILN_LINALG_CPU_DIVISION_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_DIVISION_INL
#undef NUMKILN_LINALG_CPU_DIVISION_INL
#else
#define NUMKILN_LINALG_CPU_DIVISION_INL
#endif

#include <limits>

#include "linalg/cpu/numbers-inl.hpp"
#include "linalg/systems.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// The power of two that brings a size between 1 and 2, over 2^Lower, or as near as a normal number
/// can.
template <class N, int Lower = 0>
HWY_INLINE typename N::Reals normalizer(typename N::Indices size) {
  using Limits = std::numeric_limits<typename N::Real>;
  constexpr int kFractionBits = Limits::digits - 1;
  constexpr typename N::Index kTopExponent = 2 * Limits::max_exponent - 1;
  const typename N::IndexTag bits;
  const auto exponent = hn::Min(hn::And(size, hn::Set(bits, kTopExponent << kFractionBits)),
                                hn::Set(bits, (kTopExponent - 2 - Lower) << kFractionBits));
  return hn::BitCast(typename N::D(),
                     hn::Sub(hn::Set(bits, (kTopExponent - 1 - Lower) << kFractionBits), exponent));
}

/// The same, for a size above a half and at most one. A numerator that is scaled by it overflows
/// only if the quotient does.
template <class N>
HWY_INLINE typename N::Reals divisor_normalizer(typename N::Indices size) {
  return normalizer<N, 1>(hn::Sub(size, hn::Set(typename N::IndexTag(), 1)));
}

/// A diagonal entry of a Cholesky factor, and its reciprocal. Both are NaN unless `square` is
/// positive, and so then is the rest of the factor.
template <class N>
struct Root {
  HWY_INLINE explicit Root(typename N::Reals square)
      : value(hn::IfThenElse(hn::Gt(square, N::all(0).re), hn::Sqrt(square), N::not_a_number().re)),
        inverse(hn::Div(N::all(1).re, value)) {}

  typename N::Reals value;
  typename N::Reals inverse;
};

/// The lanes in which a diagonal entry of some factors shows a failure.
template <class N>
HWY_INLINE auto shows_failure(const N& diagonal, Method method) {
  const typename N::D d;
  const auto size = hn::BitCast(d, diagonal.magnitude());
  return method == Method::kCholesky ? hn::Not(hn::Gt(size, hn::Zero(d)))
                                     : hn::Eq(size, hn::Zero(d));
}

/// What substitution needs of a number on the diagonal.
template <class N>
struct Divisor {
  using Real = typename N::Real;

  static constexpr std::int64_t kSize = N::kLanes + N::kSize;

  static HWY_INLINE Divisor load(const Real* from) {
    return {hn::Load(typename N::D(), from), N::load(from + N::kLanes)};
  }

  HWY_INLINE void store(Real* to) const {
    hn::Store(scale, typename N::D(), to);
    reciprocal.store(to + N::kLanes);
  }

  [[nodiscard]] HWY_INLINE N divide(const N& numerator) const {
    return numerator.scaled(scale).times(reciprocal);
  }

  typename N::Reals scale;
  N reciprocal;
};

/// Gives the multipliers of an elimination. They are exact for an entry that is the pivot times a
/// power of two, so a repeated row cancels to zeros and is found to be singular. A zero pivot gives
/// zeros, so a singular matrix still gets finite factors.
template <class N>
class Pivot {
 public:
  HWY_INLINE explicit Pivot(const N& value)
      : scale_(divisor_normalizer<N>(value.magnitude())),
        scaled_(value.scaled(scale_)),
        denominator_(N::kComplex ? dot(scaled_) : scaled_.re),
        inverse_(hn::IfThenZeroElse(hn::Eq(denominator_, hn::Zero(D())),
                                    hn::Div(hn::Set(D(), 1), denominator_))) {}

  [[nodiscard]] HWY_INLINE N multiplier(const N& entry) const {
    const N scaled = entry.scaled(scale_);
    if constexpr (!N::kComplex) return {quotient(scaled.re), scaled.im};
    // These products are not fused, so that equal ones cancel.
    const auto cross = hn::Sub(hn::Mul(scaled.im, scaled_.re), hn::Mul(scaled.re, scaled_.im));
    return {quotient(dot(scaled)), hn::Mul(cross, inverse_)};
  }

  [[nodiscard]] HWY_INLINE Divisor<N> divisor() const {
    if constexpr (!N::kComplex) return {scale_, {inverse_, scaled_.im}};
    return {scale_, N{scaled_.re, hn::Neg(scaled_.im)}.scaled(inverse_)};
  }

 private:
  using D = typename N::D;
  using Reals = typename N::Reals;

  [[nodiscard]] HWY_INLINE Reals dot(const N& other) const {
    return hn::MulAdd(other.re, scaled_.re, hn::Mul(other.im, scaled_.im));
  }

  /// With a fused multiply-add, correcting an estimate by its remainder is quicker than dividing.
  [[nodiscard]] HWY_INLINE Reals quotient(Reals numerator) const {
    if constexpr (HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || HWY_ARCH_ARM_A64) {
      const auto estimate = hn::Mul(numerator, inverse_);
      return hn::MulAdd(hn::NegMulAdd(estimate, denominator_, numerator), inverse_, estimate);
    }
    return hn::IfThenZeroElse(hn::Eq(denominator_, hn::Zero(D())),
                              hn::Div(numerator, denominator_));
  }

  Reals scale_;
  N scaled_;
  Reals denominator_;
  Reals inverse_;
};

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
