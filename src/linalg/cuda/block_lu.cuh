#pragma once

// LU by panels, for a block. One warp factors a panel by shuffles, with no barrier between its
// steps, if it can hold the rows.

#include "linalg/cuda/block_tall_panel.cuh"
#include "linalg/cuda/row_pivoting.cuh"

namespace numkiln::linalg {

/// The rows of a panel that a lane can hold.
inline constexpr int kPanelSlots = constants::kPanelSlots;
inline constexpr bool kHasTallPanels = constants::kHasTallPanels;

__shared__ PanelMoves<kPanel> panel_moves;

/// Does `steps` steps on `count` rows from `first` on. The whole of one warp takes part.
template <int Held = kPanelSlots, class M>
__forceinline__ void factor_short_panel(M a, int first, int count, int steps, int* pivots) {
  if constexpr (Held > 1) {
    if (count <= (Held - 1) * kWarpSize) {
      return factor_short_panel<Held - 1>(a, first, count, steps, pivots);
    }
  }
  Strip rows[Held];
#pragma unroll
  for (int slot = 0; slot < Held; ++slot) {
    a.read(rows[slot], first + min(slot * kWarpSize + lane_index(), count - 1), first);
  }
  __syncwarp();
  PivotSearch<kWarpSize, Held> search(count);
#pragma unroll
  for (int k = 0; k < kPanel; ++k) {
    if (k >= steps) break;
    const int origin = eliminate_column<true>(rows, k, k, search);
    if (lane_index() == 0) pivots[first + k] = first + origin + 1;
  }
#pragma unroll
  for (int slot = 0; slot < Held; ++slot) {
    const int row = slot * kWarpSize + lane_index();
    if (row < count) a.write(rows[slot], first + search.place(slot), first);
    panel_moves.note(row, search.place(slot));
  }
}

/// Makes the panel's exchanges in one column, and right of the panel also finds its entries of U.
template <class M>
__forceinline__ void raise_pivot_rows(M a, int first, int column) {
  Strip top;
  Strip displaced;
#pragma unroll
  for (int k = 0; k < kPanel; ++k) {
    top[k] = a(first + panel_moves.from[k], column);
    displaced[k] = a(first + k, column);
  }
#pragma unroll
  for (int k = 0; k < kPanel; ++k) {
    if (panel_moves.to[k] >= kPanel) a(first + panel_moves.to[k], column) = displaced[k];
  }
  if (column > first) solve_with_panel<true>(a, first, top);
#pragma unroll
  for (int k = 0; k < kPanel; ++k) a(first + k, column) = top[k];
}

/// Factors `a` in place. Columns beyond those of the matrix, up to `columns`, ride along. Without
/// `KeepsLower`, L misses the later exchanges.
template <bool KeepsLower, class M>
__forceinline__ void factor_by_lu(M a, int rows, int steps, int columns, int* pivots) {
#pragma unroll 1
  for (int first = 0; first < steps; first += kPanel) {
    const int next = first + kPanel;
    if (kHasTallPanels && rows - first > kPanelSlots * kWarpSize) {
      TallPanel<M>(a, first, rows).factor(steps - first, pivots, panel_moves);
    } else if (has_turn(first / kPanel)) {
      factor_short_panel(a, first, rows - first, steps - first, pivots);
    }
    __syncthreads();
    for_each_index(KeepsLower ? 0 : first, columns - kPanel, [&](int index) {
      raise_pivot_rows(a, first, index < first ? index : index + kPanel);
    });
    __syncthreads();
    subtract_panel(a, first, a.from_column(next), next, rows, columns - next);
    __syncthreads();
  }
}

}  // namespace numkiln::linalg
