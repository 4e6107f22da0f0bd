#pragma once

// The first of the two passes of split_columns.hpp. The first axis of its rows counts the strands
// of a column, and `given` is that of the whole column.

#include "signal/cuda/stages.cuh"

namespace numkiln::signal {

class StrandEnds : public Ends {
 public:
  __forceinline__ explicit StrandEnds(const RowArguments& rows)
      : StrandEnds(rows, rows.extents[0], index() / (rows.count / rows.extents[0])) {}

  template <int Span>
  __forceinline__ void store(int first, int offset, Number z) const {
    // The smaller angle rounds less.
    const int turn = (first + offset) * strand_;
    const Real halves = static_cast<Real>(2 * (2 * turn > whole_ ? whole_ - turn : -turn)) /
                        static_cast<Real>(whole_);
    Number twiddle;
    sincospi(halves, &twiddle.im, &twiddle.re);
    write(first, offset, multiply(z, twiddle));
  }

 private:
  __forceinline__ StrandEnds(const RowArguments& rows, int strands, int strand)
      : Ends(rows, (static_cast<int>(rows.given) - strand + strands - 1) / strands),
        strand_(strand),
        whole_(strands * kLength) {}

  int strand_;
  int whole_;
};

}  // namespace numkiln::signal

extern "C" __global__ void __launch_bounds__(constants::kThreadsInRow* constants::kRows,
                                             constants::kResident)
    first_pass(const __grid_constant__ numkiln::signal::RowArguments rows) {
  using namespace numkiln::signal;
  run_stages<0, false>(StrandEnds(rows));
}
