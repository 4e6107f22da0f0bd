#pragma once

// A transform of any length in one pass over memory, as Bluestein's convolution with a chirp. That
// takes two transforms of kLength numbers, of which the second is inverted by conjugating its ends.

#include "signal/cuda/stages.cuh"

namespace numkiln::signal {

/// As the tables are read-only, their loads need not wait for the stores before them.
__forceinline__ Number entry_of(const void* table, int at, bool is_there = true) {
  if (!is_there) return {};
  if constexpr (sizeof(Number) == sizeof(float2)) {
    const float2 z = __ldg(static_cast<const float2*>(table) + at);
    return {z.x, z.y};
  } else {
    const double2 z = __ldg(static_cast<const double2*>(table) + at);
    return {static_cast<Real>(z.x), static_cast<Real>(z.y)};
  }
}

struct ChirpEnds : Ends {
  using Ends::Ends;

  __forceinline__ Number load(int first, int offset) const {
    // The input never reaches the second half.
    if (offset >= kLength / 2) return {};
    return multiply(Ends::load(first, offset),
                    entry_of(rows_.chirp, first + offset, is_given(first, offset)));
  }

  __forceinline__ Number filter(int at, Number z) const {
    return conjugate(multiply(z, entry_of(rows_.filter, at)));
  }

  template <int Span>
  __forceinline__ void store(int first, int offset, Number z) const {
    if (offset >= constants::kWanted) return;
    const auto length = static_cast<int>(rows_.length);
    const int at = first + offset;
    const int to = at + static_cast<int>(rows_.shift);
    write(to < length ? to : to - length, 0,
          multiply(conjugate(z), entry_of(rows_.chirp, at, at < length)), at < length);
  }
};

}  // namespace numkiln::signal

extern "C" __global__ void __launch_bounds__(constants::kThreadsInRow* constants::kRows,
                                             constants::kResident)
    transform_by_chirp(const __grid_constant__ numkiln::signal::RowArguments rows) {
  using namespace numkiln::signal;
  run_stages<0, true>(ChirpEnds(rows));
}
