#pragma once

// Moves, scales, clamps and rounds rows to half precision, as margin.hpp describes. A warp
// takes 32.

#include "neighbors/cuda/halves.cuh"

namespace numkiln::neighbors {

/// Returns the bits, and leaves the rounded number in `value`.
__forceinline__ unsigned round_to_half(float& value) {
  constexpr float kLargest = 65504;
  constexpr float kLeastNormal = 0x1p-14F;
  value = fabsf(value) >= kLeastNormal ? fminf(fmaxf(value, -kLargest), kLargest) : 0;
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return bits;
}

/// `row` is null if there is none for this lane's quad.
__forceinline__ void round_eight_rows(const Rounding& task, const T* row, Int64 first_target) {
  const T* const frame = static_cast<const T*>(task.frame);
  const T scale = task.sign * __ldg(frame + kDimension);
  Fragment* const fragments = fragments_of(task.to, first_target);
  float squares = 0;
  bool valid = row != nullptr;
#pragma unroll 4
  for (int slab = 0; slab < kSlabs; ++slab) {
    Fragment fragment{};
#pragma unroll
    for (int at = 0; at < kHalvesInLane; ++at) {
      const int axis = (slab * kQuad + lane_index() % kQuad) * kHalvesInLane + at;
      if (row == nullptr || axis >= kDimension) continue;
      const T coordinate = __ldg(row + axis);
      valid = valid && is_finite(coordinate);
      auto value = static_cast<float>((coordinate - __ldg(frame + axis)) * scale);
      fragment.pairs[at / 2] |= round_to_half(value) << (at % 2 * 16);
      squares = fmaf(value, value, squares);
    }
    fragments[slab * kWarpSize] = fragment;
  }
  if (!valid) squares = infinity<float>();
  squares += __shfl_xor_sync(kWholeWarp, squares, 1);
  squares += __shfl_xor_sync(kWholeWarp, squares, 2);
  if (lane_index() % 2 == 0) {
    half_norm_of(task.to, first_target + lane_index() / kQuad)[lane_index() % kQuad] = squares / 2;
  }
}

}  // namespace numkiln::neighbors

extern "C" __global__ void __launch_bounds__(numkiln::neighbors::kSmallBlock)
    round_rows(const __grid_constant__ numkiln::neighbors::Rounding task) {
  using namespace numkiln::neighbors;
  const int shift = task.to.shift;
  const Int64 target = warp_number() * kLeaf;
  if (target >> shift >= task.to.slots) return;
  const Int64 range = task.ranges.range_of_slot(task.to.first_slot + (target >> shift), shift);
  const Int64 first =
      target + ((task.to.first_slot - task.ranges.first_slot(range, shift)) << shift);
  const Int64 size = task.ranges.size(range);
  const T* const rows = static_cast<const T*>(task.rows) + task.ranges.start(range) * kDimension;
#pragma unroll
  for (int done = 0; done < kLeaf; done += kRowsInFragment) {
    const Int64 row = first + done + lane_index() / kQuad;
    round_eight_rows(task, row < size ? rows + row * kDimension : nullptr, target + done);
  }
}
