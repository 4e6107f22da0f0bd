#pragma once

#include "neighbors/cuda/numbers.cuh"

namespace numkiln::neighbors {

/// Stores the box around what the lanes hold, as the child of `node` with this warp's number.
/// `low` and `high` give a lane's ends on an axis.
template <class Low, class High>
__forceinline__ void store_box(const GpuTree& tree, Int64 node, unsigned index, const Low& low,
                               const High& high) {
  const unsigned child = threadIdx.x / kWarpSize;
  T* const box = static_cast<T*>(tree.boxes) + node * (2 * kDimension * kLeaf) + child;
#pragma unroll kUnrolledAxes
  for (int axis = 0; axis < kDimension; ++axis) {
    const T lowest = warp_min(low(axis));
    const T highest = warp_max(high(axis));
    if (lane_index() == 0) {
      box[axis * kLeaf] = lowest;
      box[(kDimension + axis) * kLeaf] = highest;
    }
  }
  const unsigned least = warp_min(index);
  if (lane_index() == 0) tree.least_indices[node * kLeaf + child] = least;
}

}  // namespace numkiln::neighbors
