// Substitution for one right-hand side, with factors in working memory. Each solved strip is taken
// from all that wait for it, whose sums do not wait for each other.

#if defined(NUMKILN_LINALG_CPU_STRIPS_HELD_COLUMN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_STRIPS_HELD_COLUMN_INL
#undef NUMKILN_LINALG_CPU_STRIPS_HELD_COLUMN_INL
#else
#define NUMKILN_LINALG_CPU_STRIPS_HELD_COLUMN_INL
#endif

#include <algorithm>

#include "linalg/cpu/strips/update-inl.hpp"
#include "linalg/cpu/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// The rows of a strip that lie within the square part of `a`.
template <class N>
HWY_INLINE int size_of_strip(Strips<N> a, int strip) {
  return std::min(a.columns - strip * N::kLanes, N::kLanes);
}

/// Copies the square of the adjoint of `a` that lies in `strip`, in the columns of `other`.
template <class N>
HWY_INLINE void copy_adjoint(Strips<N> a, int strip, int other, typename N::Real* square) {
  using Real = typename N::Real;
  const int height = size_of_strip(a, strip);
  const int width = size_of_strip(a, other);
  for (int part = 0; part < N::kSize; part += N::kLanes) {
    Real* const from = a.at(other, strip * N::kLanes) + part;
    const auto column = [&](std::int64_t k) { return square + k * N::kSize + part; };
    if constexpr (N::kLanes >= kBlock<Real>) {
      if (height == N::kLanes && width == N::kLanes) {
        move_run<true>(typename N::D(), EvenPlaces<Real>{from, N::kSize}, N::kLanes, column,
                       [](std::int64_t) {});
        continue;
      }
    }
    for (int k = 0; k < width; ++k) {
      for (int lane = 0; lane < N::kLanes; ++lane)
        column(k)[lane] = lane < height ? from[lane * N::kSize + k] : 0;
    }
  }
  for (int k = 0; N::kComplex && k < width; ++k)
    N::load(square + k * N::kSize).conjugate().store(square + k * N::kSize);
}

/// With `Adjoint`, the triangle is the adjoint of the lower one.
template <bool Lower, bool UnitDiagonal, bool Adjoint, class N>
HWY_NOINLINE void sweep_held_column(Strips<N> a, Strips<N> y) {
  HWY_ALIGN typename N::Real copy[N::kLanes * N::kSize];
  const auto square_at = [&](int down, int across) HWY_ATTR __attribute__((always_inline)) {
    if constexpr (Adjoint) copy_adjoint(a, down, across, copy);
    return Adjoint ? +copy : a.at(down, across * N::kLanes);
  };
  const auto strips = static_cast<int>(ceil_div(a.columns, N::kLanes));
  for (int step = 0; step < strips; ++step) {
    const int strip = Lower ? step : strips - 1 - step;
    const int size = size_of_strip(a, strip);
    N solved[]{N::load(y.at(strip, 0))};
    DiagonalSquare<N, Lower, UnitDiagonal>(square_at(strip, strip), size).solve(solved, [] {});
    solved[0].store(y.at(strip, 0));
    for (int later = step + 1; later < strips; ++later) {
      const int waiting = Lower ? later : strips - 1 - later;
      const auto* const square = square_at(waiting, strip);
      N value = N::load(y.at(waiting, 0));
#pragma GCC unroll 4
      for (int done = 0; done < size; ++done) {
        const int k = Lower ? done : size - 1 - done;
        value = value.minus_product(N::load(square + k * N::kSize), N::spread(y.at(strip, 0) + k));
      }
      value.store(y.at(waiting, 0));
    }
  }
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
