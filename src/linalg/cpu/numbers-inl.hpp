// Real or complex numbers, one in each SIMD lane.
// Like every -inl file, this is compiled once for each instruction set.

#if defined(NUMKILN_LINALG_CPU_NUMBERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_NUMBERS_INL
#undef NUMKILN_LINALG_CPU_NUMBERS_INL
#else
#define NUMKILN_LINALG_CPU_NUMBERS_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <limits>

#include "numkiln/dtype.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr int kVectorRegisters = HWY_TARGET == HWY_AVX3 || !HWY_ARCH_X86 ? 32 : 16;

/// In memory: a vector of real parts and then, if complex, one of imaginary parts.
template <class Tag, bool Complex>
struct Numbers {
  using D = Tag;
  using Real = hn::TFromD<D>;
  using Reals = hn::Vec<D>;
  using IndexTag = hn::RebindToSigned<D>;
  using Index = hn::TFromD<IndexTag>;
  using Indices = hn::Vec<IndexTag>;
  /// One number as the caller holds it.
  using Plain = std::array<Real, Complex ? 2 : 1>;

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

  /// From numbers of the caller's that follow each other.
  static HWY_INLINE Numbers load_plain(const Real* from) {
    Numbers numbers = all(0);
    if constexpr (Complex) hn::LoadInterleaved2(D(), from, numbers.re, numbers.im);
    if constexpr (!Complex) numbers.re = hn::LoadU(D(), from);
    return numbers;
  }

  /// One lane of numbers in memory, in every lane.
  static HWY_INLINE Numbers spread(const Real* lane) {
    return {hn::Set(D(), lane[0]), Complex ? hn::Set(D(), lane[kLanes]) : hn::Zero(D())};
  }

  static HWY_INLINE Numbers of(Reals reals) { return {reals, hn::Zero(D())}; }
  static HWY_INLINE Numbers all(Real real) { return of(hn::Set(D(), real)); }

  static HWY_INLINE Numbers not_a_number() {
    const auto nan = hn::Set(D(), std::numeric_limits<Real>::quiet_NaN());
    return {nan, nan};
  }

  /// The lanes in which `indices` are below `limit`.
  static HWY_INLINE hn::Mask<D> below(Indices indices, Indices limit) {
    return hn::RebindMask(D(), hn::Lt(indices, limit));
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

  /// `sum` plus the squared modulus.
  [[nodiscard]] HWY_INLINE Reals add_square_to(Reals sum) const {
    return hn::MulAdd(re, re, Complex ? hn::MulAdd(im, im, sum) : sum);
  }

  [[nodiscard]] HWY_INLINE Numbers conjugate() const { return {re, Complex ? hn::Neg(im) : im}; }

  [[nodiscard]] HWY_INLINE Numbers conjugate_if(bool wanted) const {
    return wanted ? conjugate() : *this;
  }

  [[nodiscard]] HWY_INLINE Numbers plus(const Numbers& other) const {
    return {hn::Add(re, other.re), hn::Add(im, other.im)};
  }

  [[nodiscard]] HWY_INLINE Numbers minus(const Numbers& other) const {
    return {hn::Sub(re, other.re), hn::Sub(im, other.im)};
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

  /// The same with the conjugate of `b`.
  [[nodiscard]] HWY_INLINE Numbers minus_conjugate_product(const Numbers& a,
                                                           const Numbers& b) const {
    if constexpr (!Complex) return minus_product(a, b);
    return {hn::NegMulAdd(a.im, b.im, hn::NegMulAdd(a.re, b.re, re)),
            hn::NegMulAdd(a.im, b.re, hn::MulAdd(a.re, b.im, im))};
  }
};

/// Copies one lane of numbers in memory from or to a number of the caller's.
template <bool Loads, class N>
HWY_INLINE void move_number(typename N::Real* lane, typename N::Plain& number) {
  for (int part = 0; part < N::kParts; ++part) {
    (Loads ? lane[part * N::kLanes] : number[part]) = Loads ? number[part] : lane[part * N::kLanes];
  }
}

/// Calls `work.operator()<Width>(column)` on blocks that cover the columns up to `end`.
template <int Width, class Work>
HWY_INLINE void for_each_block(int column, int end, const Work& work) {
  for (; column + Width <= end; column += Width) work.template operator()<Width>(column);
  if constexpr (Width > 1) for_each_block<(Width + 1) / 2>(column, end, work);
}

/// Calls `run` with the Numbers that fill a vector.
template <class Run>
HWY_INLINE auto visit_numbers(DType dtype, const Run& run) {
  switch (dtype) {
    case DType::kFloat32: return run.template operator()<Numbers<hn::ScalableTag<float>, false>>();
    case DType::kFloat64: return run.template operator()<Numbers<hn::ScalableTag<double>, false>>();
    case DType::kComplex64: return run.template operator()<Numbers<hn::ScalableTag<float>, true>>();
    default: return run.template operator()<Numbers<hn::ScalableTag<double>, true>>();
  }
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
