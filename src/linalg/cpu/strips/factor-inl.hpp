// LU and Cholesky, a panel of columns at a time. A panel first catches up on all earlier steps,
// while it stays in the first-level cache, and is then factored a column at a time.

#if defined(NUMKILN_LINALG_CPU_STRIPS_FACTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_STRIPS_FACTOR_INL
#undef NUMKILN_LINALG_CPU_STRIPS_FACTOR_INL
#else
#define NUMKILN_LINALG_CPU_STRIPS_FACTOR_INL
#endif

#include <algorithm>
#include <limits>

#include "linalg/cpu/strips/update-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// A multiple of every vector's lanes.
inline constexpr int kPanelColumns = 16;

/// The first row from `k` on with the largest entry in a column.
template <class N>
HWY_INLINE int find_pivot(Strips<N> a, int k, int column) {
  const typename N::IndexTag tag;
  auto largest = hn::Set(tag, -1);
  auto pivots = hn::Set(tag, k);
  for (int strip = k / N::kLanes; strip < a.strips(); ++strip) {
    const auto rows = rows_of<N>(strip);
    const auto size = N::load(a.at(strip, column)).magnitude();
    const auto counts =
        hn::AndNot(hn::Lt(rows, hn::Set(tag, k)), hn::Lt(rows, hn::Set(tag, a.rows)));
    const auto is_larger = hn::And(counts, hn::Gt(size, largest));
    pivots = hn::IfThenElse(is_larger, rows, pivots);
    largest = hn::IfThenElse(is_larger, size, largest);
  }
  const auto ties = hn::Eq(largest, hn::MaxOfLanes(tag, largest));
  return static_cast<int>(
      hn::GetLane(hn::MinOfLanes(tag, hn::IfThenElse(ties, pivots, hn::Set(tag, a.rows)))));
}

template <class N>
HWY_NOINLINE void eliminate_panel(Strips<N> a, int first, int end, int* pivots) {
  for (int k = first; k < std::min(end, a.rows); ++k) {
    pivots[k] = find_pivot(a, k, k);
    const Pivot<N> pivot(N::spread(a.entry(pivots[k], k)));
    exchange_rows(a, k, pivots[k], first, end);
    const auto* const top = a.entry(k, k);
    for (int strip = (k + 1) / N::kLanes; strip < a.strips(); ++strip) {
      const auto below = rows_after<N>(strip, k);
      auto* const own = a.at(strip, k);
      const N multiplier = pivot.multiplier(N::load(own));
      N::select(below, multiplier, N::load(own)).store(own);
      for (std::int64_t j = N::kSize; j < (end - k) * N::kSize; j += N::kSize) {
        const N value = N::load(own + j);
        N::select(below, value.minus_product(multiplier, N::spread(top + j)), value).store(own + j);
      }
    }
  }
}

template <class N>
HWY_NOINLINE void update_strip(Strips<N> a, int strip, int steps, int column, int end) {
  for_each_block<kColumnsTogether<N>>(column, end, [&]<int Width>(int first) HWY_ATTR {
    N values[Width];
    for (int j = 0; j < Width; ++j) values[j] = N::load(a.at(strip, first + j));
    subtract_rows<true>(values, a.at(strip, 0), a, first, 0, steps);
    for (int j = 0; j < Width; ++j) values[j].store(a.at(strip, first + j));
  });
}

/// Pivots count from 0.
template <class N>
void factor_by_lu(Strips<N> a, int* pivots) {
  for (int first = 0; first < a.columns; first += kPanelColumns) {
    const int end = std::min(first + kPanelColumns, a.columns);
    const int done = std::min(first, a.rows);
    for (int k = 0; k < done; ++k) exchange_rows(a, k, pivots[k], first, end);
    for (int strip = 0; done > 0 && strip < a.strips(); ++strip) {
      if (strip * N::kLanes < done) {
        solve_strip<true, true, N>({a.at(strip, 0), strip, done}, a, first, end);
      } else {
        update_strip(a, strip, done, first, end);
      }
    }
    eliminate_panel(a, first, end, pivots);
    for (int k = first; k < std::min(end, a.rows); ++k) exchange_rows(a, k, pivots[k], 0, first);
  }
}

/// The columns of a strip that reach the lower triangle end here, or at `end`.
template <class N>
constexpr int end_of_lower(int strip, int end) {
  return std::min((strip + 1) * N::kLanes, end);
}

template <class N>
HWY_NOINLINE void update_lower_strip(Strips<N> a, int strip, int first, int end) {
  for_each_block<kColumnsTogether<N>>(first, end, [&]<int Width>(int column) HWY_ATTR {
    N values[Width];
    for (int j = 0; j < Width; ++j) values[j] = N::load(a.at(strip, column + j));
    const auto* const left = a.at(strip, 0);
    const auto* const right = a.entry(column, 0);
#pragma GCC unroll 2
    for (std::int64_t k = 0; k < first * N::kSize; k += N::kSize) {
      const N factor = N::load(left + k);
#pragma GCC unroll 8
      for (int j = 0; j < Width; ++j) {
        values[j] = values[j].minus_conjugate_product(
            factor, N::spread(right + k + j / N::kLanes * a.strip_step + j % N::kLanes));
      }
    }
    for (int j = 0; j < Width; ++j) values[j].store(a.at(strip, column + j));
  });
}

/// What lies above the diagonal is spoiled, but spoils nothing.
template <class N>
HWY_NOINLINE void factor_by_cholesky(Strips<N> a) {
  for (int first = 0; first < a.columns; first += kPanelColumns) {
    const int end = std::min(first + kPanelColumns, a.columns);
    for (int strip = first / N::kLanes; first > 0 && strip < a.strips(); ++strip) {
      update_lower_strip(a, strip, first, end_of_lower<N>(strip, end));
    }
    for (int k = first; k < end; ++k) {
      const Root<N> root(N::spread(a.entry(k, k)).re);
      for (int strip = k / N::kLanes; strip < a.strips(); ++strip) {
        const N own = N::select(rows_after<N>(strip, k),
                                N::load(a.at(strip, k)).scaled(root.inverse), N::of(root.value));
        own.store(a.at(strip, k));
        for (int j = k + 1; j < end_of_lower<N>(strip, end); ++j) {
          N::load(a.at(strip, j))
              .minus_conjugate_product(own, N::spread(a.entry(j, k)))
              .store(a.at(strip, j));
        }
      }
    }
  }
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
