// LU, a panel of columns at a time. A panel first catches up on all earlier steps, while it stays
// in the first-level cache, and is then factored a column at a time.

#if defined(NUMKILN_LINALG_CPU_STRIPS_LU_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_STRIPS_LU_INL
#undef NUMKILN_LINALG_CPU_STRIPS_LU_INL
#else
#define NUMKILN_LINALG_CPU_STRIPS_LU_INL
#endif

#include <algorithm>

#include "core/interrupt.hpp"
#include "linalg/cpu/strips/update-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// A multiple of every vector's lanes.
inline constexpr int kPanelColumns = 16;

/// Does step `k` on its own column and on `next`, and returns the pivot of that. If there is no
/// next column, `next` is `k`.
template <class N>
HWY_INLINE int lead_step(Strips<N> a, int k, int next, const Pivot<N>& pivot, const N& top,
                         Ahead& ahead) {
  RowSearch<N> search(k + 1);
  for (int strip = (k + 1) / N::kLanes; strip < a.strips(); ++strip) {
    const auto below = rows_after<N>(strip, k);
    ahead.tick<N, 2>();
    const N own = N::load(a.at(strip, k));
    const N other = N::load(a.at(strip, next));
    const N multiplier = pivot.multiplier(own);
    const N updated = other.minus_product(multiplier, top);
    N::select(below, updated, other).store(a.at(strip, next));
    N::select(below, multiplier, own).store(a.at(strip, k));
    search.consider(updated, strip, hn::And(below, rows_before<N>(strip, a.rows)));
  }
  return search.row();
}

/// A pivot takes long to find, and meanwhile the processor goes on to the other columns.
template <class N>
HWY_NOINLINE void eliminate_panel(Strips<N> a, int first, int end, int* pivots, Ahead& ahead) {
  int row = find_pivot(a, first, first);
  for (int k = first; k < std::min(end, a.rows); ++k) {
    if (a.rows > kLargestQuickOrder) check_interrupt();
    pivots[k] = row;
    const int next = std::min(k + 1, end - 1);
    const Pivot<N> pivot(N::spread(a.entry(row, k)));
    const N top = N::spread(a.entry(row, next));
    exchange_rows(a, k, row, first, end);
    row = lead_step(a, k, next, pivot, top, ahead);
    for_each_block<4>(k + 2, end,
                      [&]<int Width>(int column) HWY_ATTR __attribute__((always_inline)) {
                        N tops[Width];
                        for (int j = 0; j < Width; ++j) tops[j] = N::spread(a.entry(k, column + j));
                        for (int strip = (k + 1) / N::kLanes; strip < a.strips(); ++strip) {
                          const auto below = rows_after<N>(strip, k);
                          const N multiplier = N::load(a.at(strip, k));
                          for (int j = 0; j < Width; ++j) {
                            const N value = N::load(a.at(strip, column + j));
                            N::select(below, value.minus_product(multiplier, tops[j]), value)
                                .store(a.at(strip, column + j));
                          }
                        }
                      });
  }
}

/// Catches up on `steps` steps, in the strips that lie below their rows.
template <class N>
HWY_NOINLINE void update_strips(Strips<N> a, int steps, int column, int end) {
  for_each_block<kTileHeight<N>>(
      static_cast<int>(ceil_div(steps, N::kLanes)), a.strips(),
      [&]<int Height>(int strip) HWY_ATTR __attribute__((always_inline)) {
        for_each_block<kTileWidth<N>>(
            column, end, [&]<int Width>(int first) HWY_ATTR __attribute__((always_inline)) {
              Tile<N, Height, Width> tile(a, strip, first);
              tile.template subtract_rows<true>(a.at(strip, 0), 0, steps);
              tile.store();
            });
      });
}

/// Pivots count from 0.
template <class N>
void factor_by_lu(Strips<N> a, int* pivots, Ahead ahead) {
  for (int first = 0; first < a.columns; first += kPanelColumns) {
    check_interrupt();
    const int end = std::min(first + kPanelColumns, a.columns);
    const int done = std::min(first, a.rows);
    for (int k = 0; k < done; ++k) exchange_rows(a, k, pivots[k], first, end);
    for (int strip = 0; strip * N::kLanes < done; ++strip) {
      solve_strip<true, true, N>({a.at(strip, 0), strip, done}, a, first, end);
    }
    if (done > 0) update_strips(a, done, first, end);
    eliminate_panel(a, first, end, pivots, ahead);
    for (int k = first; k < std::min(end, a.rows); ++k) exchange_rows(a, k, pivots[k], 0, first);
  }
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
