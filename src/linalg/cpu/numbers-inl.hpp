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

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
