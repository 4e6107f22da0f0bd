#pragma once

// Factor and substitute for one thread that holds a whole row-major matrix in registers. A register
// cannot be indexed at run time, so every loop is unrolled and rows are exchanged by selects.

#include "linalg/cuda/task.cuh"

namespace numkiln::linalg {

/// Factors `a` in place, applying the same steps to `y`, and returns the info. Pivots count from 0.
/// The compiler drops the work on whatever the caller does not use: `y`, or L.
template <int N>
__forceinline__ int factor(Number (&a)[N * N], Number (&y)[N], int (&pivots)[N]) {
  int info = 0;
#pragma unroll
  for (int k = 0; k < N; ++k) {
    int pivot = k;
    auto largest = magnitude(a[k * N + k]);
#pragma unroll
    for (int i = k + 1; i < N; ++i) {
      const auto size = magnitude(a[i * N + k]);
      pivot = size > largest ? i : pivot;
      largest = size > largest ? size : largest;
    }
    pivots[k] = pivot;
    if (largest == 0 && info == 0) info = k + 1;

#pragma unroll
    for (int i = k + 1; i < N; ++i) {
#pragma unroll
      for (int j = 0; j < N; ++j) swap_if(pivot == i, a[k * N + j], a[i * N + j]);
      swap_if(pivot == i, y[k], y[i]);
    }

    const Pivot<Number> top(a[k * N + k], kWritesFactors);
#pragma unroll
    for (int i = k + 1; i < N; ++i) {
      const Number multiplier = a[i * N + k] = top.multiplier(a[i * N + k]);
#pragma unroll
      for (int j = k + 1; j < N; ++j) {
        a[i * N + j] = subtract_product(a[i * N + j], multiplier, a[k * N + j]);
      }
      y[i] = subtract_product(y[i], multiplier, y[k]);
    }
  }
  return info;
}

/// The info of given factors.
template <int N>
__forceinline__ int check_factors(const Number (&a)[N * N], const int (&pivots)[N]) {
  int info = 0;
#pragma unroll
  for (int k = N - 1; k >= 0; --k) {
    if (magnitude(a[k * N + k]) == 0) info = k + 1;
  }
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (!is_possible_pivot(pivots[k] + 1, k, N)) info = kBadPivots;
  }
  return info;
}

/// Applies the exchanges of a factorisation, or undoes them.
template <bool Undo, int N>
__forceinline__ void permute(Number (&y)[N], const int (&pivots)[N]) {
#pragma unroll
  for (int step = 0; step < N; ++step) {
    const int k = Undo ? N - 1 - step : step;
#pragma unroll
    for (int i = k + 1; i < N; ++i) swap_if(pivots[k] == i, y[k], y[i]);
  }
}

/// Solves with one triangle of `a`.
template <bool Lower, bool UnitDiagonal, int N>
__forceinline__ void substitute(const Number (&a)[N * N], Number (&y)[N]) {
#pragma unroll
  for (int step = 0; step < N; ++step) {
    const int k = Lower ? step : N - 1 - step;
    if constexpr (!UnitDiagonal) y[k] = Divisor<Number>(a[k * N + k]).divide(y[k]);
#pragma unroll
    for (int i = Lower ? k + 1 : 0; i < (Lower ? N : k); ++i) {
      y[i] = subtract_product(y[i], a[i * N + k], y[k]);
    }
  }
}

}  // namespace numkiln::linalg
