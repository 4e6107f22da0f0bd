#pragma once

// Least squares for one thread that holds a whole matrix and one right-hand side in registers:
// Householder's QR, with columns exchanged by selects.

#include "linalg/cuda/reflector.cuh"
#include "linalg/cuda/register_factor.cuh"

namespace numkiln::linalg {

__forceinline__ void read_column(Column& column, const Matrix& a, int index) {
#pragma unroll
  for (int i = 0; i < kRows; ++i) column[i] = a[i * kOrder + index];
}

/// Brings the longest column from `k` on to place `k`, and returns its squared norm below row `k`.
__forceinline__ Real raise_longest_column(Matrix& a, Pivots& sources, int k) {
  int chosen = k;
  SizeBits longest = 0;
#pragma unroll
  for (int j = k; j < kSteps; ++j) {
    Column column;
    read_column(column, a, j);
    const SizeBits size = ordered_bits(fabs(squared_norm(column, k, kRows)));
    chosen = size > longest ? j : chosen;
    longest = max(longest, size);
  }
#pragma unroll
  for (int j = k + 1; j < kSteps; ++j) {
#pragma unroll
    for (int i = 0; i < kRows; ++i) swap_if(chosen == j, a[i * kOrder + k], a[i * kOrder + j]);
    swap_if(chosen == j, sources[k], sources[j]);
  }
  return size_from(longest);
}

/// Leaves R in `a` and Q^H y in `y`. `sources` gets the column that became each
/// column.
__forceinline__ void factor_by_householder(Matrix& a, Column& y, Pivots& sources,
                                           Real least_share) {
#pragma unroll
  for (int j = 0; j < kSteps; ++j) sources[j] = j;

  Real least = 0;
#pragma unroll
  for (int k = 0; k < kSteps; ++k) {
    const Real longest = raise_longest_column(a, sources, k);
    if (k == 0) least = least_share * longest;
    const Reflector reflector(a[k * kOrder + k], longest, least);
    a[k * kOrder + k] = reflector.diagonal;
#pragma unroll
    for (int i = k + 1; i < kRows; ++i) {
      a[i * kOrder + k] = reflector.divisor.divide(a[i * kOrder + k]);
    }
    const auto read_reflector = [&](Column& u) { read_column(u, a, k); };
#pragma unroll
    for (int j = k + 1; j < kSteps; ++j) {
      Column column;
      read_column(column, a, j);
      reflect_column(column, k, kRows, reflector.weight, read_reflector);
#pragma unroll
      for (int i = k; i < kRows; ++i) a[i * kOrder + j] = column[i];
    }
    reflect_column(y, k, kRows, reflector.weight, read_reflector);
  }
}

/// Leaves R in `a`. Unknown k belongs to column `sources[k]`, and is zero beyond a system's own
/// order.
__forceinline__ void fit(Matrix& a, Column& y, Pivots& sources, const Assignment& own,
                         Real least_share) {
  const Real power = normalizer(largest_magnitude<1>(a));
  const Real moderation = moderation_for(largest_magnitude<1>(y));
  scale_all(a, power);
  scale_all(y, moderation);
  factor_by_householder(a, y, sources, least_share);

  Number x[kSteps];
#pragma unroll
  for (int i = 0; i < kSteps; ++i) x[i] = y[i];
  solve_triangle<false>(
      x,
      [&](int i, Number(&row)[kSteps]) {
#pragma unroll
        for (int j = 0; j < kSteps; ++j) row[j] = a[i * kOrder + j];
      },
      [&](int i, Number diagonal, Number value) {
        return select(own.pads(sources[i]), Number{}, Divisor<Number>(diagonal).divide(value));
      });
#pragma unroll
  for (int i = 0; i < kSteps; ++i) y[i] = restore_scale(x[i], power, moderation);
}

}  // namespace numkiln::linalg
