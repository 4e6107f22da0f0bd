#pragma once

// Wraps or normalises rows, one to a thread. cpu/prepare_rows.cpp does the same arithmetic.

#include "neighbors/cuda/numbers.cuh"

namespace numkiln::neighbors {

/// Dividing by the largest coordinate first keeps the squares in range. Zeros give 0 / 0.
__forceinline__ void normalise(const T* from, T* to) {
  T largest = 0;
  for (int axis = 0; axis < kDimension; ++axis) largest = fmax(largest, fabs(from[axis]));
  T squares = 0;
  for (int axis = 0; axis < kDimension; ++axis) {
    const T scaled = from[axis] / largest;
    squares = fma(scaled, scaled, squares);
  }
  const T length = sqrt(squares);
  for (int axis = 0; axis < kDimension; ++axis) to[axis] = from[axis] / largest / length;
}

__forceinline__ T wrap(T coordinate, T edge) {
  return fabs(coordinate) <= edge / 2 ? coordinate : remainder(coordinate, edge);
}

}  // namespace numkiln::neighbors

extern "C" __global__ void __launch_bounds__(numkiln::neighbors::kSmallBlock)
    prepare_rows(const numkiln::neighbors::RowsToPrepare task) {
  using namespace numkiln::neighbors;
  const Int64 row = Int64{blockIdx.x} * kSmallBlock + threadIdx.x;
  if (row >= task.rows) return;
  const T* const from = static_cast<const T*>(task.from) + row * kDimension;
  T* const to = static_cast<T*>(task.to) + row * kDimension;
  if (task.box == nullptr) return normalise(from, to);
  for (int axis = 0; axis < kDimension; ++axis) {
    to[axis] = wrap(from[axis], static_cast<const T*>(task.box)[axis]);
  }
}
