#pragma once

// Orders too large for one thread, up to 32: a group of lanes holds a system, one or a few rows to
// each lane. A warp works on several systems at once, and never waits for another warp. Fewer lanes
// share the cost of the pivot search and the broadcast among more arithmetic, but leave
// room in shared memory for fewer warps.

#include "linalg/cuda/row_factor.cuh"
#include "linalg/cuda/row_substitute.cuh"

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
__shared__ PanelMoves panel_moves[kWarps][kGroups];

/// The system of a group, and whether it is one of the batch or only a repeat of the last.
struct Assignment {
  int system;
  bool is_real;
};

using Diagonal = Divisor<Number>[kSlots];

/// Starts loading the right-hand side as the last column of the matrix.
__forceinline__ void load_riding_column(const Systems& systems, int system, Number* matrix) {
  const Number* const b = start_of<const Number>(systems, systems.b, system);
#pragma unroll
  for (int slot = 0; slot < kSlots; ++slot) {
    if (!has_row(slot)) continue;
    copy_to_shared<sizeof(Number)>(matrix + row_of(slot) * kRowPitch + kOrder,
                                   b + row_of(slot) * systems.b.row_stride);
  }
}

/// The elimination has done the forward half.
__forceinline__ void finish_riding_column(const Systems& systems, Assignment own, int info,
                                          const Number* matrix, const Diagonal& diagonal) {
  Number y[kSlots][1];
#pragma unroll
  for (int slot = 0; slot < kSlots; ++slot)
    y[slot][0] = matrix[clamped_row_of(slot) * kRowPitch + kOrder];
  substitute<false, false>(matrix, diagonal, y);
  Number* const x = start_of<Number>(systems, systems.x, own.system);
#pragma unroll
  for (int slot = 0; slot < kSlots; ++slot) {
    if (own.is_real && has_row(slot)) {
      x[row_of(slot) * systems.x.row_stride] = outgoing(y[slot][0], info);
    }
  }
}

__forceinline__ void solve_columns(const Systems& systems, Assignment own, int info,
                                   const Number* matrix, const Diagonal& diagonal,
                                   const int* sources) {
  constexpr int kWidth = kColumns > 0 ? kColumns : 1;
  const Number* const b = start_of<const Number>(systems, systems.b, own.system);
  Number* const x = start_of<Number>(systems, systems.x, own.system);

  for (Int64 first = 0; first < (kHasMoreColumns ? systems.right_hand_sides : 1); first += kWidth) {
    const int columns = columns_from(systems, first);
    Number y[kSlots][kWidth];
#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot) {
      const int row = kTransposed ? clamped_row_of(slot) : sources[clamped_row_of(slot)];
#pragma unroll
      for (int column = 0; column < kWidth; ++column) {
        y[slot][column] = incoming(b[row * systems.b.row_stride +
                                     (first + min(column, columns - 1)) * systems.b.column_stride]);
      }
    }
    __syncwarp();  // x may be b
    substitute<true, !kTransposed>(matrix, diagonal, y);
    substitute<false, kTransposed>(matrix, diagonal, y);
#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot) {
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
  if constexpr (kRides) load_riding_column(systems, own.system, matrix);
  if constexpr (!kFactors) pivot_tiles[warp].load<Layout::kByRows>(systems, systems.pivots, share);
  await_copies();

  if constexpr (kFactors) factor(matrix, {pivots, sources, &panel_moves[warp][group]});
  Diagonal diagonal;
  int info = read_diagonal(diagonal, matrix);
  if constexpr (!kFactors) info = trace_pivots(pivots, sources) ? info : kBadPivots;
  if (own.is_real && group_lane() == 0) report(systems, own.system, info);

  if constexpr (kWritesFactors) {
    matrix_tiles[warp].store<kFactorsLayout>(systems, systems.factors, share);
    pivot_tiles[warp].store<Layout::kByRows>(systems, systems.pivots, share);
  }
  if constexpr (kRides) {
    finish_riding_column(systems, own, info, matrix, diagonal);
  } else if constexpr (kColumns > 0) {
    solve_columns(systems, own, info, matrix, diagonal, sources);
  }
}
