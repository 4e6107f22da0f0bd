// One number from each of several systems, a system to each SIMD lane.
// Like every -inl file, this is compiled once for each instruction set.

#if defined(NUMKILN_LINALG_CPU_NUMBERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_NUMBERS_INL
#undef NUMKILN_LINALG_CPU_NUMBERS_INL
#else
#define NUMKILN_LINALG_CPU_NUMBERS_INL
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <limits>

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// In memory: a vector of real parts and then, if complex, one of imaginary parts.
template <class Tag, bool Complex>
struct Numbers {
  using D = Tag;
  using Real = hn::TFromD<D>;
  using Reals = hn::Vec<D>;
  using IndexTag = hn::RebindToSigned<D>;
  using Index = hn::TFromD<IndexTag>;
  using Indices = hn::Vec<IndexTag>;

  static constexpr bool kComplex = Complex;
  static constexpr int kParts = Complex ? 2 : 1;
  static constexpr int kLanes = hn::MaxLanes(D());
  /// The reals that one of these takes in memory.
  static constexpr std::int64_t kSize = std::int64_t{kParts} * kLanes;

  Reals re;
  /// Zero, and optimised away, unless complex.
  Reals im;

  static HWY_INLINE Numbers load(const Real* from) {
    return {hn::Load(D(), from), Complex ? hn::Load(D(), from + kLanes) : hn::Zero(D())};
  }

  HWY_INLINE void store(Real* to) const {
    hn::Store(re, D(), to);
    if constexpr (Complex) hn::Store(im, D(), to + kLanes);
  }

  static HWY_INLINE Numbers select(hn::Mask<D> mask, const Numbers& yes, const Numbers& no) {
    return {hn::IfThenElse(mask, yes.re, no.re), hn::IfThenElse(mask, yes.im, no.im)};
  }

  /// The bits of |re| + |im|. They order as the sizes do, and integers compare faster than reals.
  [[nodiscard]] HWY_INLINE Indices magnitude() const {
    return hn::BitCast(IndexTag(), Complex ? hn::Add(hn::Abs(re), hn::Abs(im)) : hn::Abs(re));
  }

  [[nodiscard]] HWY_INLINE Numbers scaled(Reals factor) const {
    return {hn::Mul(re, factor), hn::Mul(im, factor)};
  }

  [[nodiscard]] HWY_INLINE Numbers times(const Numbers& other) const {
    if constexpr (!Complex) return {hn::Mul(re, other.re), im};
    return {hn::NegMulAdd(im, other.im, hn::Mul(re, other.re)),
            hn::MulAdd(im, other.re, hn::Mul(re, other.im))};
  }

  [[nodiscard]] HWY_INLINE Numbers minus_product(const Numbers& a, const Numbers& b) const {
    if constexpr (!Complex) return {hn::NegMulAdd(a.re, b.re, re), im};
    return {hn::MulAdd(a.im, b.im, hn::NegMulAdd(a.re, b.re, re)),
            hn::NegMulAdd(a.im, b.re, hn::NegMulAdd(a.re, b.im, im))};
  }
};

/// Divides by multiplying. The plain reciprocal of a subnormal number overflows, as does the
/// squared modulus of a large or small complex one, so both sides are first scaled by a power of
/// two. Dividing by zero gives zero, which lets a singular matrix finish its factorisation.
template <class N>
struct Divisor {
  using D = typename N::D;
  using Real = typename N::Real;

  static constexpr std::int64_t kSize = N::kLanes + N::kSize;

  typename N::Reals scale;
  N reciprocal;

  static HWY_INLINE Divisor of(const N& value) {
    using Index = typename N::Index;
    constexpr int kFractionBits = std::numeric_limits<Real>::digits - 1;
    constexpr Index kTopExponent = 2 * std::numeric_limits<Real>::max_exponent - 1;
    const typename N::IndexTag bits;
    const auto size = value.magnitude();
    // The power of two that brings the size between 1/2 and 1, or as near as a normal number can.
    const auto exponent = hn::Min(hn::And(size, hn::Set(bits, kTopExponent << kFractionBits)),
                                  hn::Set(bits, (kTopExponent - 3) << kFractionBits));
    const auto scale =
        hn::BitCast(D(), hn::Sub(hn::Set(bits, (kTopExponent - 2) << kFractionBits), exponent));
    const N scaled = value.scaled(scale);
    const auto denominator =
        N::kComplex ? hn::MulAdd(scaled.re, scaled.re, hn::Mul(scaled.im, scaled.im)) : scaled.re;
    const auto inverse = hn::IfThenZeroElse(hn::RebindMask(D(), hn::Eq(size, hn::Zero(bits))),
                                            hn::Div(hn::Set(D(), 1), denominator));
    if constexpr (!N::kComplex) return {scale, {inverse, hn::Zero(D())}};
    return {scale, N{scaled.re, hn::Neg(scaled.im)}.scaled(inverse)};
  }

  static HWY_INLINE Divisor load(const Real* from) {
    return {hn::Load(D(), from), N::load(from + N::kLanes)};
  }

  HWY_INLINE void store(Real* to) const {
    hn::Store(scale, D(), to);
    reciprocal.store(to + N::kLanes);
  }

  [[nodiscard]] HWY_INLINE N divide(const N& numerator) const {
    return numerator.scaled(scale).times(reciprocal);
  }
};

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
