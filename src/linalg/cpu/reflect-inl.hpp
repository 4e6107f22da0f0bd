// A Householder reflector in LAPACK's form, and the sums that apply one.

#if defined(NUMKILN_LINALG_CPU_REFLECT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_REFLECT_INL
#undef NUMKILN_LINALG_CPU_REFLECT_INL
#else
#define NUMKILN_LINALG_CPU_REFLECT_INL
#endif

#include <algorithm>

#include "linalg/cpu/division-inl.hpp"
#include "linalg/systems.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// Calls `add(row, sums)` for the rows from `first` on, and leaves the totals in `sums`. They
/// have two levels, so that long columns round less.
template <int Width, class N, class Add>
HWY_INLINE void sum_rows(int first, int end, N (&sums)[Width], const Add& add) {
  constexpr int kTermsOfPartialSum = 128;
  const auto add_some = [&](int row, N(&to)[Width]) HWY_ATTR __attribute__((always_inline)) {
    for (const int last = std::min(row + kTermsOfPartialSum, end); row < last; ++row) add(row, to);
  };
  add_some(first, sums);
  for (int row = first + kTermsOfPartialSum; row < end; row += kTermsOfPartialSum) {
    N partial[Width];
    for (N& sum : partial) sum = N::all(0);
    add_some(row, partial);
    for (int j = 0; j < Width; ++j) sums[j] = sums[j].plus(partial[j]);
  }
}

/// The factor for a right-hand side whose largest entry has the magnitude `largest`, and its
/// inverse.
template <class N>
struct Moderation {
  HWY_INLINE explicit Moderation(typename N::Indices largest) {
    constexpr auto kSize = kModerateSize<typename N::Real>;
    const auto size = hn::BitCast(typename N::D(), largest);
    const N high = N::all(kSize);
    const N low = N::all(1 / kSize);
    const N one = N::all(1);
    const auto is_huge = hn::Gt(size, high.re);
    const auto is_tiny = hn::Lt(size, low.re);
    factor = N::select(is_huge, low, N::select(is_tiny, high, one)).re;
    inverse = N::select(is_huge, high, N::select(is_tiny, low, one)).re;
  }

  typename N::Reals factor;
  typename N::Reals inverse;
};

/// I - weight u u^H takes a column to `diagonal` and zeros. The head of u is 1, and the rest is
/// that of the column over `divisor`. A column whose squared norm is at most `least` is dependent:
/// it gets a diagonal of zero, and no reflection.
template <class N>
struct Reflector {
  using Reals = typename N::Reals;

  HWY_INLINE Reflector(const N& head, Reals squared_norm, Reals least) {
    const typename N::D d;
    // An infinite column makes this a NaN, and so is not called dependent.
    const auto dependent = hn::Le(hn::Sub(squared_norm, least), hn::Zero(d));
    // With this sign, nothing cancels.
    const Reals shift = hn::CopySign(hn::Sqrt(squared_norm), head.re);
    const N shifted{hn::Add(head.re, shift), head.im};
    diagonal = N::of(hn::IfThenZeroElse(dependent, hn::Neg(shift)));
    divisor = Pivot<N>(shifted).divisor();
    weight =
        shifted.conjugate().scaled(hn::IfThenZeroElse(dependent, hn::Div(hn::Set(d, 1), shift)));
  }

  N diagonal;
  Divisor<N> divisor;
  N weight;
};

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
