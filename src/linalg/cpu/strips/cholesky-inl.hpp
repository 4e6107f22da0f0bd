// Cholesky's factorisation, a few columns at a time. A tile of them catches up on all earlier
// columns and is finished in registers, so each number is stored once.

#if defined(NUMKILN_LINALG_CPU_STRIPS_CHOLESKY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_STRIPS_CHOLESKY_INL
#undef NUMKILN_LINALG_CPU_STRIPS_CHOLESKY_INL
#else
#define NUMKILN_LINALG_CPU_STRIPS_CHOLESKY_INL
#endif

#include <algorithm>

#include "core/interrupt.hpp"
#include "linalg/cpu/strips/update-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// The columns of a strip that reach the lower triangle end here, or at `end`.
template <class N>
constexpr int end_of_lower(int strip, int end) {
  return std::min((strip + 1) * N::kLanes, end);
}

/// A tile whose square on the diagonal lies within one strip.
template <class N, int Height, int Width>
class LowerTile {
 public:
  /// Loads it, less what the columns before it explain.
  HWY_INLINE LowerTile(Strips<N> a, int strip, int column) : tile_(a, strip, column) {
    const auto* left = a.at(strip, 0);
    const auto* right = a.entry(column, 0);
    for (int k = 0; k < column; ++k, left += N::kSize, right += N::kSize) {
      N factors[Height];
#pragma GCC unroll 3
      for (int i = 0; i < Height; ++i) factors[i] = N::load(left + i * a.strip_step);
#pragma GCC unroll 8
      for (int j = 0; j < Width; ++j) subtract(j, factors, N::spread(right + j));
    }
  }

  /// For the strip that holds the square. Notes the inverses of the roots.
  HWY_INLINE void factor(typename N::Real* inverses) {
    const int lane = tile_.first_column % N::kLanes;
    auto& values = tile_.values[0];
#pragma GCC unroll 8
    for (int k = 0; k < Width; ++k) {
      const Root<N> root(spread_lane(values[k], lane + k).re);
      inverses[k] = hn::GetLane(root.inverse);
      const N own[]{values[k].scaled(root.inverse)};
#pragma GCC unroll 8
      for (int j = k + 1; j < Width; ++j) subtract(j, own, spread_lane(own[0], lane + j));
      values[k] = N::select(rows_after<N>(0, lane + k), own[0], N::of(root.value));
    }
    tile_.store();
  }

  /// For the strips below that.
  HWY_INLINE void substitute(const typename N::Real* inverses) {
    const auto* const square = tile_.matrix.entry(tile_.first_column, tile_.first_column);
#pragma GCC unroll 8
    for (int k = 0; k < Width; ++k) {
      N own[Height];
#pragma GCC unroll 3
      for (int i = 0; i < Height; ++i)
        own[i] = tile_.values[i][k] = tile_.values[i][k].scaled(N::all(inverses[k]).re);
#pragma GCC unroll 8
      for (int j = k + 1; j < Width; ++j) subtract(j, own, N::spread(square + k * N::kSize + j));
    }
    tile_.store();
  }

 private:
  HWY_INLINE void subtract(int j, const N (&factors)[Height], const N& top) {
#pragma GCC unroll 3
    for (int i = 0; i < Height; ++i)
      tile_.values[i][j] = tile_.values[i][j].minus_conjugate_product(factors[i], top);
  }

  Tile<N, Height, Width> tile_;
};

/// What lies above the diagonal is spoiled, but spoils nothing.
template <class N>
HWY_NOINLINE void factor_by_cholesky(Strips<N> a, Ahead ahead) {
  constexpr int kWidth = std::min(kTileWidth<N>, N::kLanes);
  // Two strips of four real columns are too few sums to hide the latency of a multiply-add.
  constexpr int kHeight = kWidth == 4 && !N::kComplex ? 3 : kTileHeight<N, kWidth>;
  for_each_block<kWidth>(0, a.columns, [&]<int Width>(int column) HWY_ATTR {
    // A column takes as long as those to its left are many.
    if (column > kLargestQuickOrder) check_interrupt();
    typename N::Real inverses[Width];
    const int top = column / N::kLanes;
    LowerTile<N, 1, Width>(a, top, column).factor(inverses);
    const auto below = [&]<int Height>(int strip) HWY_ATTR __attribute__((always_inline)) {
      ahead.tick<N, 2 * Height * Width>();
      LowerTile<N, Height, Width>(a, strip, column).substitute(inverses);
    };
    for_each_block<kHeight>(top + 1, a.strips(), below);
  });
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
