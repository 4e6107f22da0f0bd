#pragma once

// The lowest five splits of a tree. A block takes a chunk, and a thread one place in it. Each split
// is a bitonic sort of one word, mostly by shuffles. Then each warp writes a leaf and its box.

#include "neighbors/cuda/boxes.cuh"
#include "neighbors/cuda/split.cuh"

namespace numkiln::neighbors {

/// Sorts each aligned `segment` of the block's words.
__forceinline__ unsigned sort_segments(unsigned word, int segment) {
  // With two arrays in turn, one barrier is enough for each step.
  __shared__ unsigned exchanged[2][kChunk];
  int turn = 0;
#pragma unroll
  for (int size = 2; size <= kChunk; size *= 2) {
    if (size > segment) break;
#pragma unroll
    for (int step = size / 2; step > 0; step /= 2) {
      const int mask = step == size / 2 ? size - 1 : step;
      unsigned other;
      if (step < kWarpSize) {
        other = __shfl_xor_sync(kWholeWarp, word, mask);
      } else {
        turn ^= 1;
        exchanged[turn][threadIdx.x] = word;
        __syncthreads();
        other = exchanged[turn][threadIdx.x ^ mask];
      }
      word = (threadIdx.x & step) == 0 ? min(word, other) : max(word, other);
    }
  }
  return word;
}

/// The index of the point that belongs in this thread's place, given the one that is there now.
/// The places from `count` on are empty, and stay so.
__forceinline__ unsigned order_chunk(const T* cloud, unsigned index, int count) {
  __shared__ unsigned indices[kChunk];
  const int place = threadIdx.x;
#pragma unroll 1
  for (int segment = kChunk; segment > kLeaf; segment /= 2) {
    if (segment / 2 >= count) continue;
    __syncthreads();
    indices[place] = index;
    __syncthreads();
    const int first = place & -segment;
    unsigned key = ~0U;
    if (first < count) {
      const Split split(cloud + Int64{indices[first + sample_place(min(count - first, segment))]} *
                                    kDimension);
      if (place < count) key = split.key_of(cloud + Int64{index} * kDimension);
    }
    // The place in the last bits makes the sort stable, and tells which point came.
    index = indices[sort_segments((key & ~(kChunk - 1U)) | place, segment) % kChunk];
  }
  return index;
}

}  // namespace numkiln::neighbors

extern "C" __global__ void __launch_bounds__(numkiln::neighbors::kChunk)
    build_chunks(const __grid_constant__ numkiln::neighbors::TreeStep step) {
  using namespace numkiln::neighbors;
  const Int64 cloud = step.clouds.range_of_slot(blockIdx.x, kChunkShift);
  const Int64 start = step.clouds.start(cloud);
  const Int64 first = (blockIdx.x - step.clouds.first_slot(cloud, kChunkShift)) << kChunkShift;
  const auto count = static_cast<int>(min(step.clouds.size(cloud) - first, Int64{kChunk}));
  if (count <= 0) return;

  const T* const rows = static_cast<const T*>(step.rows) + start * kDimension;
  const Int64 place = first + threadIdx.x;
  unsigned index = kNobody;
  if (threadIdx.x < count) {
    index = step.order != nullptr ? step.order[start + place] : static_cast<unsigned>(place);
  }
  index = order_chunk(rows, index, count);

  const T* const row = rows + Int64{index} * kDimension;
  const bool valid = index != kNobody && is_valid(row);
  if ((threadIdx.x & ~(kLeaf - 1U)) < count) {
    const Int64 leaf = step.clouds.first_slot(cloud, kLeafShift) + (place >> kLeafShift);
    T* const point =
        static_cast<T*>(step.tree.coordinates) + leaf * (kDimension * kLeaf) + lane_index();
#pragma unroll kUnrolledAxes
    for (int axis = 0; axis < kDimension; ++axis) {
      point[axis * kLeaf] = valid ? __ldg(row + axis) : not_a_number<T>();
    }
    step.tree.indices[leaf * kLeaf + lane_index()] = index;
  }
  store_box(
      step.tree, blockIdx.x, valid ? index : kNobody,
      [&](int axis) { return valid ? __ldg(row + axis) : infinity(); },
      [&](int axis) { return valid ? __ldg(row + axis) : -infinity(); });
}
