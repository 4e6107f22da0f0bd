#pragma once

// Pads, shifts and scales rows around a transform by cuFFT. A block takes kEach elements for each
// of its threads, from one row, or from kRows columns, so that a warp fills its sectors on either
// side.

#include "signal/cuda/rows.cuh"

extern "C" __global__ void __launch_bounds__(numkiln::signal::kMoveThreads)
    move_rows(const __grid_constant__ numkiln::signal::RowArguments rows) {
  using namespace numkiln::signal;
  constexpr int kEach = constants::kEach;
  constexpr int kRows = constants::kRows;
  constexpr int kThreadsInRow = kMoveThreads / kRows;
  const unsigned blocks_in_row = gridDim.x / ((rows.count - 1) / kRows + 1);
  const unsigned index = blockIdx.x / blocks_in_row * kRows + threadIdx.x % kRows;
  if (index >= rows.count) return;
  const Row row = row_at(rows, index);
  const Int64 first =
      Int64{blockIdx.x % blocks_in_row} * kEach * kThreadsInRow + threadIdx.x / kRows;
  Number values[kEach];
#pragma unroll
  for (int i = 0; i < kEach; ++i) {
    const Int64 at = first + i * kThreadsInRow;
    values[i] = {};
    if (at < rows.given) values[i] = row.x[at * rows.from.step];
  }
#pragma unroll
  for (int i = 0; i < kEach; ++i) {
    const Int64 at = first + i * kThreadsInRow;
    const Int64 to =
        at + rows.shift < rows.length ? at + rows.shift : at + rows.shift - rows.length;
    if (at < rows.length)
      row.y[to * rows.to.step] = scale(values[i], static_cast<Real>(rows.scale));
  }
}
