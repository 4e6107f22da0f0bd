#pragma once

// Cholesky's factorisation by panels, for a block. One warp factors the panel's triangle by
// shuffles, and then every thread solves for its own rows. The adjoint of the factor is kept above
// the diagonal, so that the update and the substitution are those of LU.

#include "linalg/cuda/block_matrix.cuh"
#include "linalg/cuda/root.cuh"

namespace numkiln::linalg {

__shared__ Root panel_roots[kPanel];

/// The whole of one warp takes part, a lane for each row.
template <class M>
__forceinline__ void factor_triangle(M a, int first) {
  const int row = min(lane_index(), kPanel - 1);
  Strip own;
  a.read(own, first + row, first);
#pragma unroll
  for (int k = 0; k < kPanel; ++k) {
    const Root root(from_lane<kWarpSize>(real_part(own[k]), k));
    if (lane_index() == 0) panel_roots[k] = root;
    const Number entry = root.finish(own[k], row == k);
    if (row >= k) own[k] = entry;
#pragma unroll
    for (int j = k + 1; j < kPanel; ++j) {
      const Number mirrored = conjugate(from_lane<kWarpSize>(entry, j));
      if (row == k) own[j] = mirrored;
      if (row > k) own[j] = subtract_product(own[j], entry, mirrored);
    }
  }
  __syncwarp();
  if (lane_index() < kPanel) a.write(own, first + row, first);
}

/// A row r below the triangle L becomes r L^-H, whose adjoint is L^-1 r^H.
template <class M>
__forceinline__ void finish_row(M a, int first, int row, int columns) {
  Strip own;
  a.read(own, row, first);
  conjugate_all(own);
  solve_triangle<true>(
      own, [&](int i, Strip& strip) { a.read(strip, first + i, first); },
      [](int i, Number, Number value) { return panel_roots[i].finish(value, false); });
#pragma unroll
  for (int k = 0; k < kPanel; ++k) {
    if (row < columns) a(first + k, row) = own[k];
  }
  conjugate_all(own);
  a.write(own, row, first);
}

/// Finds the first `columns` columns of the factor.
template <class M>
__forceinline__ void factor_by_cholesky(M a, int order, int columns) {
#pragma unroll 1
  for (int first = 0; first < columns; first += kPanel) {
    const int next = first + kPanel;
    if (has_turn(first / kPanel)) factor_triangle(a, first);
    __syncthreads();
    for_each_index(next, order, [&](int row) { finish_row(a, first, row, columns); });
    __syncthreads();
    subtract_panel<true>(a, first, a.from_column(next), next, order, columns - next);
    __syncthreads();
  }
}

/// Puts the adjoint of a given factor above its diagonal.
__forceinline__ void mirror_factor(Matrix a, int order) {
  transfer<kThreads, Layout::kByRows>(
      thread_index(), order, order,
      [&](int row, int column) { return column < row ? conjugate(a(row, column)) : Number{}; },
      [&](int row, int column, Number value) {
        if (column < row) a(column, row) = value;
      });
  __syncthreads();
}

}  // namespace numkiln::linalg
