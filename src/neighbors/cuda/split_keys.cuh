#pragma once

// The keys of one sort, which orders each segment of every cloud along its longest axis. Cutting it
// into aligned parts afterwards is a split of up to 16 ways. A block takes a chunk of places.

#include "neighbors/cuda/split.cuh"

extern "C" __global__ void __launch_bounds__(numkiln::neighbors::kSmallBlock)
    split_keys(const __grid_constant__ numkiln::neighbors::TreeStep step) {
  using namespace numkiln::neighbors;
  const Int64 cloud = step.clouds.range_of_slot(blockIdx.x, kChunkShift);
  const Int64 start = step.clouds.start(cloud);
  const Int64 size = step.clouds.size(cloud);
  const Int64 first = (blockIdx.x - step.clouds.first_slot(cloud, kChunkShift)) << kChunkShift;
  if (first >= size) return;
  const auto row_at = [&](Int64 place) {
    const Int64 index = step.order != nullptr ? __ldg(step.order + start + place) : place;
    return static_cast<const T*>(step.rows) + (start + index) * kDimension;
  };

  // Every warp of a segment draws the same sample, and so makes the same choice.
  const Int64 segment = first >> step.shift;
  const Int64 length = min(size - (segment << step.shift), Int64{1} << step.shift);
  const Split split(row_at((segment << step.shift) + sample_place(length)));
  const auto slot = static_cast<unsigned>(step.clouds.first_slot(cloud, step.shift) + segment);

  constexpr int kEach = kChunk / kSmallBlock;
  unsigned keys[kEach];
#pragma unroll
  for (int turn = 0; turn < kEach; ++turn) {
    keys[turn] = split.key_of(row_at(min(first + turn * kSmallBlock + threadIdx.x, size - 1)));
  }
#pragma unroll
  for (int turn = 0; turn < kEach; ++turn) {
    const Int64 place = first + turn * kSmallBlock + threadIdx.x;
    if (place >= size) return;
    step.keys[start + place] = __funnelshift_r(keys[turn], slot, step.segment_bits);
    if (step.order == nullptr) step.identity[start + place] = static_cast<unsigned>(place);
  }
}
