#pragma once

// As fused.cuh, for rows so short that their own threads would touch sectors only in part. The
// whole block moves its rows to shared memory and back, in the order in which they lie.

#include "runtime/device/chunks.cuh"
#include "signal/cuda/stages.cuh"

namespace numkiln::signal {

class SharedEnds {
 public:
  static constexpr bool kAreShared = true;

  __forceinline__ explicit SharedEnds(Number* rows)
      : row_(rows + Ends::row_in_block() * constants::kPitch) {}

  __forceinline__ Number load(int first, int offset) const { return turned(row_[first + offset]); }

  template <int Span>
  __forceinline__ void store(int first, int offset, Number z) const {
    shift_place<constants::kShift, Span>(first, offset);
    row_[first + offset] = z;
  }

  __forceinline__ void prefetch() const {}

 private:
  Number* row_;
};

/// Calls `visit(row, at, held)` for the elements of the block's rows that this thread moves.
template <class Visit>
__forceinline__ void for_each_element(const RowArguments& rows, Number* shared,
                                      const Visit& visit) {
  const unsigned first = blockIdx.x * kRows;
  const unsigned count = min(rows.count - first, unsigned{kRows}) * kLength;
  // Unrolled further, the loads would keep their indices for the stores, and spill.
#pragma unroll 2
  for (unsigned element = threadIdx.x; element < count; element += kThreadsInRow * kRows) {
    const unsigned row = element / kLength;
    const unsigned at = element % kLength;
    visit(row_at<constants::kHasAxes>(rows, first + row), at, shared[row * constants::kPitch + at]);
  }
}

}  // namespace numkiln::signal

extern "C" __global__ void __launch_bounds__(constants::kThreadsInRow* constants::kRows,
                                             constants::kResident)
    transform_short_rows(const __grid_constant__ numkiln::signal::RowArguments rows) {
  using namespace numkiln::signal;
  extern __shared__ Number shared_rows[];
  for_each_element(rows, shared_rows, [&](const Row& row, unsigned at, Number& held) {
    if (at < static_cast<unsigned>(rows.given)) {
      numkiln::device::copy_to_shared<sizeof(Number)>(
          &held, row.x + (kHasSteps ? at * rows.from.step : at));
    } else {
      held = {};
    }
  });
  numkiln::device::commit_copies();
  numkiln::device::await_committed<0>();
  __syncthreads();
  run_stages<0, false>(SharedEnds(shared_rows));
  __syncthreads();
  for_each_element(rows, shared_rows, [&](const Row& row, unsigned at, const Number& held) {
    row.y[kHasSteps ? at * rows.to.step : at] = scale(turned(held), static_cast<Real>(rows.scale));
  });
}
