#pragma once

// Orders too large for one thread: a group of lanes holds a system, one or a few rows to each lane.
// A warp works on several systems at once, and never waits for another warp. Fewer lanes share the
// cost of the pivot search and the broadcast among more arithmetic, but leave room in shared memory
// for fewer warps.

#include "linalg/cuda/determinant.cuh"
#include "linalg/cuda/row_cholesky.cuh"
#include "linalg/cuda/row_factor.cuh"
#include "linalg/cuda/row_solve.cuh"

namespace numkiln::linalg {

inline constexpr int kWarps = constants::kWarps;
inline constexpr int kGroups = kWarpSize / kLanes;

using MatrixTile = Tile<Number, kGroups, kRows, kOrder, kRowPitch,
                        conflict_free_pitch(kRows* kRowPitch, kChunkElements)>;
using IndexTile = Tile<int, kGroups, kSteps, 1, 1, kSteps>;

// A kernel that does not touch one of these gets no memory for it.
__shared__ MatrixTile matrix_tiles[kWarps];
__shared__ IndexTile pivot_tiles[kWarps];
__shared__ IndexTile source_tiles[kWarps];
__shared__ PanelMoves<kPanel> panel_moves[kWarps][kGroups];
__shared__ Divisor<Number> divisors[kWarps][kGroups][kOrder];

/// Puts the identity beyond a system's own order, and pivots that exchange nothing.
__forceinline__ void pad(const Assignment& own, Number* matrix, int* pivots) {
#pragma unroll
  for (int slot = 0; slot < kSlots; ++slot) {
    if (!has_row(slot)) continue;
    const int row = row_of(slot);
    const bool whole = own.pads(row);
#pragma unroll 1
    for (int column = whole ? 0 : own.order; column < (whole ? kRowLength : kOrder); ++column) {
      matrix[row * kRowPitch + column] = identity(row, column);
    }
    if (kIsLu && !kFactors) pivots[row] = checked_pivot(pivots[row], row, own.order);
  }
  __syncwarp();
}

__forceinline__ void store_determinant(const Systems& systems, const Assignment& own,
                                       const Number* matrix, const int* pivots) {
  Determinant determinant;
#pragma unroll
  for (int slot = 0; slot < kSlots; ++slot) {
    const int row = row_of(slot);
    if (has_row(slot))
      determinant.multiply_by(matrix[row * (kRowPitch + 1)], pivots[row] != row + 1);
  }
  determinant.combine<kLanes>();
  if (group_lane() == 0) determinant.store(systems, own);
}

__forceinline__ void store_pivots(const Systems& systems, Share share, const Assignment& own,
                                  IndexTile& tile, int* pivots) {
#pragma unroll
  for (int slot = 0; kHasOrders && slot < kSlots; ++slot) {
    if (has_row(slot)) pivots[row_of(slot)] = own.pivot_from(pivots[row_of(slot)], row_of(slot));
  }
  tile.store<Layout::kByRows>(systems, systems.pivots, share);
}

}  // namespace numkiln::linalg

extern "C" __global__ void __launch_bounds__(constants::kWarps * 32, constants::kMinBlocks)
    lane_per_row(const __grid_constant__ numkiln::linalg::Systems systems) {
  using namespace numkiln::linalg;
  const int warp = kWarps == 1 ? 0 : warp_index();
  const Share share = share_of(systems, blockIdx.x * kWarps + warp, kGroups);
  if (share.count <= 0) return;
  const int group = lane_index() / kLanes;
  const Assignment own(systems, share.first + group);
  Number* const matrix = matrix_tiles[warp].system(group);
  int* const pivots = pivot_tiles[warp].system(group);
  int* const sources = source_tiles[warp].system(group);
  constexpr bool kHasGivenPivots = kIsLu && !kFactors;

  prefetch_pointers(systems, own.system);
  matrix_tiles[warp].load<kMatrixLayout>(systems, systems.a, share);
  MatrixTile::prefetch_ahead(systems, share);
  if constexpr (kRides) load_riding_column(systems, own.system, matrix);
  if constexpr (kHasGivenPivots) {
    pivot_tiles[warp].load<Layout::kByRows>(systems, systems.pivots, share);
  }
  await_copies();
  if constexpr (kHasOrders) pad(own, matrix, pivots);

  if constexpr (kFactors && kIsLu)
    factor_by_lu(matrix, {pivots, sources, &panel_moves[warp][group]});
  if constexpr (kFactors && kIsCholesky) factor_by_cholesky(matrix);
  Factored factored{matrix, sources};
  int info = read_diagonal(factored.diagonal, matrix);
  if constexpr (kHasGivenPivots) info = trace_pivots(pivots, sources) ? info : kBadPivots;
  factored.info = own.info_from(info);
  if (group_lane() == 0) report(systems, own, factored.info);

  if constexpr (kFindsDeterminant) store_determinant(systems, own, matrix, pivots);
  if constexpr (kWritesFactors) {
    if constexpr (kIsLu) store_pivots(systems, share, own, pivot_tiles[warp], pivots);
    matrix_tiles[warp].store<kFactorsLayout, kKeepsUpper>(systems, systems.factors, share);
  }
  if constexpr (kInverts || !kIsOneBlock) {
    solve_by_columns(systems, own, factored, divisors[warp][group]);
  } else if constexpr (kColumns > 0) {
    solve_by_rows(systems, own, factored);
  }
}
