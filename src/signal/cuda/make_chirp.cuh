#pragma once

// The chirp exp(-pi i k² / n), and the filter that is its conjugate: for k below n, and then for
// the negative k that fill up a convolution of kLength numbers.

#include "signal/cuda/rows.cuh"

extern "C" __global__ void __launch_bounds__(numkiln::signal::kMoveThreads)
    make_chirp(const __grid_constant__ numkiln::signal::RowArguments rows) {
  using namespace numkiln::signal;
  const auto length = static_cast<int>(rows.length);
  const int at = blockIdx.x * kMoveThreads + threadIdx.x;
  if (at >= constants::kLength) return;
  const int k = at < length ? at : at - constants::kLength;
  double sine;
  double cosine;
  sincospi(static_cast<double>((k * k + length) % (2 * length) - length) / length, &sine, &cosine);
  const Number entry{static_cast<Real>(cosine), static_cast<Real>(sine)};
  static_cast<Number*>(rows.filter)[at] = entry;
  if (at < length) static_cast<Number*>(rows.chirp)[at] = conjugate(entry);
}
