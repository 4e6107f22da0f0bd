#pragma once

// Rows in half precision, laid out as the tensor cores take them.
//
// A quad of lanes holds a slab of one row, and a warp eight rows. The cores expect the coordinates
// of a slab in another order, but a dot product does not care, so each lane takes neighbouring
// ones.

#include "neighbors/cuda/numbers.cuh"

namespace numkiln::neighbors {

inline constexpr int kRowsInFragment = 8;
inline constexpr int kQuad = 4;
inline constexpr int kSlabs = slab_count(kDimension);
inline constexpr int kHalvesInLane = slab_width(kDimension) / kQuad;

/// A lane's share of one slab of eight rows.
struct alignas(2 * kHalvesInLane) Fragment {
  unsigned pairs[kHalvesInLane / 2];
};

/// This lane's first fragment of the eight rows from `row` on. The next slab is a warp further.
__forceinline__ Fragment* fragments_of(const HalfRows& rows, Int64 row) {
  return static_cast<Fragment*>(rows.coordinates) + row * (kSlabs * kQuad) + lane_index();
}

/// The first of the two places.
__forceinline__ float* half_norm_of(const HalfRows& rows, Int64 row) {
  return rows.half_norms + 2 * row - (row & 1);
}

}  // namespace numkiln::neighbors
