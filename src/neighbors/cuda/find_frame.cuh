#pragma once

// The origin and scale that fit points into half precision: medians over 32 points, which outliers
// do not move. One block does it, with a point to a lane and some axes to a warp.

#include "neighbors/cuda/numbers.cuh"

namespace numkiln::neighbors {

/// A usual point lands near 2^5: 2^11 below the largest half, and 2^19 above the least.
inline constexpr int kUsualExponent = 5;
/// With a scale within this, a difference that overflows is one that gets clamped anyway.
inline constexpr int kLargestScaleExponent = sizeof(T) == 4 ? 100 : 1000;

}  // namespace numkiln::neighbors

extern "C" __global__ void __launch_bounds__(numkiln::neighbors::kChunk)
    find_frame(const numkiln::neighbors::Rounding task) {
  using namespace numkiln::neighbors;
  __shared__ T reaches[kWarpSize][kWarpSize];
  const int warp = threadIdx.x / kWarpSize;
  const int warps = blockDim.x / kWarpSize;
  const T* const row =
      static_cast<const T*>(task.rows) + sample_place(task.ranges.rows()) * kDimension;
  T* const frame = static_cast<T*>(task.frame);

  T reach = 0;
  for (int axis = warp; axis < kDimension; axis += warps) {
    const T origin = warp_median(row[axis]);
    if (lane_index() == 0) frame[axis] = origin;
    reach = fmax(reach, fabs(row[axis] - origin));
  }
  reaches[warp][lane_index()] = reach;
  __syncthreads();
  if (warp != 0) return;
  for (int other = 1; other < warps; ++other) reach = fmax(reach, reaches[other][lane_index()]);
  const T usual = warp_median(reach > 0 ? reach : infinity());
  const int exponent = usual > 0 ? kUsualExponent - ilogb(usual) : 0;
  if (lane_index() == 0) {
    frame[kDimension] =
        ldexp(T{1}, max(min(exponent, kLargestScaleExponent), -kLargestScaleExponent));
  }
}
