// What factorisations and substitutions spend their time on: a few columns of a strip stay in
// registers, while products are subtracted from them in the order of plain elimination.

#if defined(NUMKILN_LINALG_CPU_STRIPS_UPDATE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_STRIPS_UPDATE_INL
#undef NUMKILN_LINALG_CPU_STRIPS_UPDATE_INL
#else
#define NUMKILN_LINALG_CPU_STRIPS_UPDATE_INL
#endif

#include <algorithm>

#include "linalg/cpu/division-inl.hpp"
#include "linalg/cpu/strips/strips-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// Enough sums to hide the latency of a multiply-add, and few enough for 16 registers.
template <class N>
inline constexpr int kColumnsTogether = 8 / N::kParts;

/// Subtracts column k of `strip` times row k of `y` for the k from `first` up to `end`, or unless
/// `Ascending` for the same from the last down. `first` starts a strip.
template <bool Ascending, int Width, class N>
HWY_INLINE void subtract_rows(N (&values)[Width], const typename N::Real* strip, Strips<N> y,
                              int column, int first, int end, Lookahead<N> next = {}) {
  const int tiles = (end - first + N::kLanes - 1) / N::kLanes;
  for (int tile = 0; tile < tiles; ++tile) {
    const int top = first + (Ascending ? tile : tiles - 1 - tile) * N::kLanes;
    const std::int64_t height = std::min(end - top, N::kLanes);
    const auto* const left = strip + top * N::kSize;
    const auto* const right = y.entry(top, column);
    const auto subtract = [&](std::int64_t lane) HWY_ATTR __attribute__((always_inline)) {
      next.template prefetch<Width>(top, lane);
      const N factor = N::load(left + lane * N::kSize);
#pragma GCC unroll 8
      for (int j = 0; j < Width; ++j) {
        values[j] = values[j].minus_product(factor, N::spread(right + j * N::kSize + lane));
      }
    };
#pragma GCC unroll 2
    for (std::int64_t step = 0; step < height; ++step)
      subtract(Ascending ? step : height - 1 - step);
  }
}

/// The number in one lane, in all of them.
template <class N>
HWY_INLINE N spread_lane(const N& numbers, int lane) {
  if constexpr (N::kLanes == 1) {
    return numbers;
  } else {
    const auto from = hn::IndicesFromVec(typename N::D(), hn::Set(typename N::IndexTag(), lane));
    return {hn::TableLookupLanes(numbers.re, from), hn::TableLookupLanes(numbers.im, from)};
  }
}

/// Of the square of `size` rows that starts at `tile`.
template <class N>
HWY_INLINE Divisor<N> diagonal_divisors(const typename N::Real* tile, int size) {
  N diagonal = N::all(1);
  for (int k = 0; k < size; ++k) {
    diagonal = N::select(rows_before<N>(0, k), diagonal, N::load(tile + k * N::kSize));
  }
  return Pivot<N>(diagonal).divisor();
}

/// A triangle of `order` rows, whose strip number `index` lies at `strip`.
template <class N>
struct TriangleStrip {
  const typename N::Real* strip;
  int index;
  int order;
  Lookahead<N> next{};
};

/// Finds that strip of the solutions, in the columns of `y` from `column` up to `end`. The strips
/// that it depends on are done. `is_triangular` says that `y` has zeros above its diagonal.
template <bool Lower, bool UnitDiagonal, class N>
HWY_NOINLINE void solve_strip(TriangleStrip<N> a, Strips<N> y, int column, int end,
                              bool is_triangular = false) {
  const int top = a.index * N::kLanes;
  const int size = std::min(a.order - top, N::kLanes);
  const auto* const tile = a.strip + top * N::kSize;
  const Divisor<N> divisors = diagonal_divisors<N>(tile, UnitDiagonal ? 0 : size);
  const auto solved = [&](const N& value)
                          HWY_ATTR { return UnitDiagonal ? value : divisors.divide(value); };
  for_each_block<kColumnsTogether<N>>(column, end, [&]<int Width>(int first) HWY_ATTR {
    N values[Width];
    for (int j = 0; j < Width; ++j) values[j] = N::load(y.at(a.index, first + j));
    const int start = is_triangular ? first - first % N::kLanes : 0;
    subtract_rows<Lower>(values, a.strip, y, first, Lower ? start : top + N::kLanes,
                         Lower ? top : a.order, a.next);
    for (int step = 0; step + 1 < size; ++step) {
      const int k = Lower ? step : size - 1 - step;
      const auto waiting = Lower ? rows_after<N>(0, k) : rows_before<N>(0, k);
      a.next.template prefetch<Width>(top, k);
      const N factor = N::load(tile + k * N::kSize);
#pragma GCC unroll 8
      for (N& value : values) {
        value =
            N::select(waiting, value.minus_product(factor, spread_lane(solved(value), k)), value);
      }
    }
    for (int j = 0; j < Width; ++j) solved(values[j]).store(y.at(a.index, first + j));
  });
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
