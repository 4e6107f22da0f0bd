#pragma once

// A warp takes a row of a packed matrix, and its lanes the columns of each tile.

#include "spamm/cuda/elements.cuh"
#include "spamm/cuda/lanes.cuh"

extern "C" __global__ void __launch_bounds__(numkiln::tiled::kThreads)
    find_discs(const __grid_constant__ numkiln::tiled::Discs discs) {
  using namespace numkiln::tiled;
  const Int64 row = Int64{blockIdx.x} * kWarps + warp_index();
  if (row >= discs.rows) return;
  const Index& index = discs.matrix.index;
  const int strip = (discs.first_row + row) / kBlock;
  const int within = row % kBlock;
  const Int64 diagonal = index.find(strip, strip);
  const Int64 first = discs.radii != nullptr ? index.start_of(strip) : max(diagonal, 0LL);
  const Int64 end = discs.radii != nullptr ? index.start_of(strip + 1) : diagonal + 1;
  double centre = 0;
  double radius = 0;
  for (Int64 entry = first; entry < end; ++entry) {
    const Block block = index.blocks[entry];
#pragma unroll
    for (int column = 0; column < kFan; ++column) {
      const int tile = within / kTile * kFan + column;
      if (!has_tile(block.present, tile)) continue;
      const Int64 offset =
          discs.matrix.tiles.view_of(block, tile).offset_of(within % kTile, lane_index());
      const double value = widen(static_cast<const T*>(discs.matrix.tiles.data)[offset]);
      if (entry == diagonal && column * kTile + lane_index() == within) {
        centre = value;
      } else {
        radius += fabs(value);
      }
    }
  }
  radius = sum_over_lanes(radius);
  if (lane_index() != within % kTile) return;
  discs.centres[row] = centre;
  if (discs.radii != nullptr) discs.radii[row] = radius;
}
