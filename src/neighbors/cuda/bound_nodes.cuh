#pragma once

// One level of a tree above its chunks. A block takes a node, and each warp bounds one child.

#include "neighbors/cuda/boxes.cuh"

extern "C" __global__ void __launch_bounds__(numkiln::neighbors::kChunk)
    bound_nodes(const __grid_constant__ numkiln::neighbors::TreeStep step) {
  using namespace numkiln::neighbors;
  const int shift = shift_of_level(step.level);
  const int child_shift = shift - kFanShift;
  const Int64 cloud = step.clouds.range_of_slot(blockIdx.x, shift);
  const Int64 child =
      (blockIdx.x - step.clouds.first_slot(cloud, shift)) * kLeaf + threadIdx.x / kWarpSize;
  const bool exists = child << child_shift < step.clouds.size(cloud);

  const GpuTree& tree = step.tree;
  const Int64 slot =
      tree.level_starts[step.level - 1] + step.clouds.first_slot(cloud, child_shift) + child;
  const T* const box =
      static_cast<const T*>(tree.boxes) + slot * (2 * kDimension * kLeaf) + lane_index();
  store_box(
      tree, tree.level_starts[step.level] + blockIdx.x,
      exists ? tree.least_indices[slot * kLeaf + lane_index()] : kNobody,
      [&](int axis) { return exists ? box[axis * kLeaf] : infinity(); },
      [&](int axis) { return exists ? box[(kDimension + axis) * kLeaf] : -infinity(); });
}
