#pragma once

// Pads, transforms, scales and shifts in one pass over memory.

#include "signal/cuda/stages.cuh"

namespace numkiln::signal {

struct PlainEnds : Ends {
  using Ends::Ends;

  template <int Span>
  __forceinline__ void store(int first, int offset, Number z) const {
    shift_place<constants::kShift, Span>(first, offset);
    write(first, offset, z);
  }
};

}  // namespace numkiln::signal

extern "C" __global__ void __launch_bounds__(constants::kThreadsInRow* constants::kRows,
                                             constants::kResident)
    fused_transform(const __grid_constant__ numkiln::signal::RowArguments rows) {
  using namespace numkiln::signal;
  run_stages<0, false>(PlainEnds(rows));
}
