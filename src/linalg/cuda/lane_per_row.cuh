#pragma once

// Orders too large for one thread, up to 32: a group of lanes holds a system, one or a few rows to
// each lane. A warp works on several systems at once, and never waits for another warp. Fewer lanes
// share the cost of the pivot search and the broadcast among more arithmetic; registers set the
// limit.

#include "linalg/cuda/row_lu.cuh"

namespace numkiln::linalg {

inline constexpr int kWarps = constants::kWarps;
inline constexpr int kGroups = kWarpSize / kLanes;

using MatrixTile = Tile<Number, kGroups, kOrder, kOrder, kRowPitch,
                        conflict_free_pitch(kOrder* kRowPitch, kChunkElements)>;
using IndexTile = Tile<int, kGroups, kOrder, 1, 1, kOrder>;

// A kernel that does not touch one of these gets no memory for it.
__shared__ MatrixTile matrix_tiles[kWarps];
__shared__ IndexTile pivot_tiles[kWarps];
__shared__ IndexTile source_tiles[kWarps];

/// The system of a group, and whether it is one of the batch or only a repeat of the last.
struct Assignment {
  int system;
  bool is_real;
};

__forceinline__ void read_diagonal(Divisor<Number> (&diagonal)[kRowsPerLane],
                                   const Number* matrix) {
#pragma unroll
  for (int slot = 0; slot < kRowsPerLane; ++slot) {
    diagonal[slot] = Divisor<Number>(matrix[clamped_row_of(slot) * (kRowPitch + 1)]);
  }
}

__forceinline__ void load_riding_column(const Systems& systems, int system, Rows& rows) {
  const Number* const b = locate<const Number>(systems, systems.b, system);
#pragma unroll
  for (int slot = 0; slot < kRowsPerLane; ++slot) {
    rows[slot][kRowLength - 1] = b[clamped_row_of(slot) * systems.b.row_stride];
  }
}

/// The elimination has done the forward half.
__forceinline__ void finish_riding_column(const Systems& systems, Assignment own, int info,
                                          const Number* matrix) {
  Rows rows;
  Divisor<Number> diagonal[kRowsPerLane];
  Number y[kRowsPerLane][1];
  read_rows(rows, matrix, kRowLength);
  read_diagonal(diagonal, matrix);
#pragma unroll
  for (int slot = 0; slot < kRowsPerLane; ++slot) y[slot][0] = rows[slot][kRowLength - 1];
  substitute<false, false>(rows, diagonal, y);
  Number* const x = locate<Number>(systems, systems.x, own.system);
#pragma unroll
  for (int slot = 0; slot < kRowsPerLane; ++slot) {
    if (own.is_real && has_row(slot)) {
      x[row_of(slot) * systems.x.row_stride] = outgoing(y[slot][0], info);
    }
  }
}

__forceinline__ void solve_columns(const Systems& systems, Assignment own, int info,
                                   const Number* matrix, const int* sources) {
  constexpr int kWidth = kColumns > 0 ? kColumns : 1;
  Rows rows;
  Divisor<Number> diagonal[kRowsPerLane];
  read_rows(rows, matrix, kOrder);
  read_diagonal(diagonal, matrix);
  const Number* const b = locate<const Number>(systems, systems.b, own.system);
  Number* const x = locate<Number>(systems, systems.x, own.system);

  for (Int64 first = 0; first < (kHasMoreColumns ? systems.right_hand_sides : 1); first += kWidth) {
    const int columns = columns_from(systems, first);
    Number y[kRowsPerLane][kWidth];
#pragma unroll
    for (int slot = 0; slot < kRowsPerLane; ++slot) {
      const int row = kTransposed ? clamped_row_of(slot) : sources[clamped_row_of(slot)];
#pragma unroll
      for (int column = 0; column < kWidth; ++column) {
        y[slot][column] = incoming(b[row * systems.b.row_stride +
                                     (first + min(column, columns - 1)) * systems.b.column_stride]);
      }
    }
    __syncwarp();  // x may be b
    substitute<true, !kTransposed>(rows, diagonal, y);
    substitute<false, kTransposed>(rows, diagonal, y);
#pragma unroll
    for (int slot = 0; slot < kRowsPerLane; ++slot) {
      if (!own.is_real || !has_row(slot)) continue;
      // Bad pivots give no permutation, and every row must still get its NaN.
      const int row = kTransposed && info == 0 ? sources[row_of(slot)] : row_of(slot);
#pragma unroll
      for (int column = 0; column < kWidth; ++column) {
        if (column >= columns) continue;
        x[row * systems.x.row_stride + (first + column) * systems.x.column_stride] =
            outgoing(y[slot][column], info);
      }
    }
  }
}

}  // namespace numkiln::linalg

extern "C" __global__ void __launch_bounds__(constants::kWarps * 32, constants::kMinBlocks)
    lane_per_row(const __grid_constant__ numkiln::linalg::Systems systems) {
  using namespace numkiln::linalg;
  const int warp = kWarps == 1 ? 0 : threadIdx.x / kWarpSize;
  const Share share = share_of(systems, blockIdx.x * kWarps + warp, kGroups);
  if (share.count <= 0) return;
  const int group = lane_index() / kLanes;
  const Assignment own{share.first + min(group, share.count - 1), group < share.count};
  Number* const matrix = matrix_tiles[warp].system(group);
  int* const pivots = pivot_tiles[warp].system(group);
  int* const sources = source_tiles[warp].system(group);

  matrix_tiles[warp].load<kMatrixLayout>(systems, systems.a, share);
  int info;
  if constexpr (kFactors) {
    Rows rows;
    if constexpr (kRides) load_riding_column(systems, own.system, rows);
    await_copies();
    read_rows(rows, matrix, kOrder);
    __syncwarp();
    info = factor(rows, matrix, pivots, sources);
  } else {
    pivot_tiles[warp].load<Layout::kByRows>(systems, systems.pivots, share);
    await_copies();
    info = check_factors(matrix, pivots, sources);
    __syncwarp();
  }
  if (own.is_real && group_lane() == 0) report(systems, own.system, info);

  if constexpr (kWritesFactors) {
    matrix_tiles[warp].store<kFactorsLayout>(systems, systems.factors, share);
    pivot_tiles[warp].store<Layout::kByRows>(systems, systems.pivots, share);
  }
  if constexpr (kRides) {
    finish_riding_column(systems, own, info, matrix);
  } else if constexpr (kColumns > 0) {
    solve_columns(systems, own, info, matrix, sources);
  }
}
