#pragma once

// Substitute, for a block. Many right-hand sides go by panels, a column to each thread. A few would
// leave the threads idle, so they go by squares of a warp's width, a row to each lane.

#include "linalg/cuda/block_slabs.cuh"

namespace numkiln::linalg {

/// A lane keeps its row of these in registers.
constexpr int kMostFewColumns = 4;

template <bool Lower>
__forceinline__ void substitute_many(Matrix a, int order, Matrix y, int columns) {
  const int size = padded(order);
#pragma unroll 1
  for (int done = 0; done < size; done += kPanel) {
    const int first = Lower ? done : size - kPanel - done;
    for_each_index(0, columns,
                   [&](int column) { solve_column<Lower, kPanel>(a, first, y, first, column); });
    __syncthreads();
    subtract_panel(a, first, y, Lower ? first + kPanel : 0, Lower ? order : first, columns);
    __syncthreads();
  }
}

/// Calls `visit(column, entry)` on a row, in the order in which the unknowns from `first` up to
/// `end` are found.
template <bool Lower, class Visit>
__forceinline__ void for_each_entry(Matrix a, int row, int first, int end, Visit visit) {
#pragma unroll 1
  for (int done = 0; done < end - first; done += kPanel) {
    const int start = Lower ? first + done : end - kPanel - done;
    Strip entries;
    a.read(entries, row, start);
#pragma unroll
    for (int step = 0; step < kPanel; ++step) {
      const int k = Lower ? step : kPanel - 1 - step;
      visit(start + k, entries[k]);
    }
  }
}

/// The whole of one warp takes part.
template <bool Lower, int Columns>
__forceinline__ void solve_square(Matrix a, Matrix y, int first, int end) {
  const int row = min(first + lane_index(), end - 1);
  const Division<Lower> division(a(row, row));
  Number own[Columns];
  read_chunks<kChunkElements>(own, &y(row, 0));
  for_each_entry<Lower>(a, row, first, end, [&](int k, Number entry) {
#pragma unroll
    for (int column = 0; column < Columns; ++column) {
      const Number known = from_lane<kWarpSize>(division(own[column]), k - first);
      if (Lower ? row > k : row < k) own[column] = subtract_product(own[column], entry, known);
    }
  });
  __syncwarp();
#pragma unroll
  for (int column = 0; column < Columns; ++column) {
    if (first + lane_index() < end) y(row, column) = division(own[column]);
  }
}

template <bool Lower, int Columns>
__forceinline__ void substitute_few(Matrix a, int order, Matrix y) {
  const int squares = (order + kWarpSize - 1) / kWarpSize;
#pragma unroll 1
  for (int step = 0; step < squares; ++step) {
    const int first = (Lower ? step : squares - 1 - step) * kWarpSize;
    const int end = min(first + kWarpSize, padded(order));
    if (has_turn(step)) solve_square<Lower, Columns>(a, y, first, end);
    __syncthreads();
    for_each_index(Lower ? end : 0, Lower ? order : first, [&](int row) {
      Number own[Columns];
      read_chunks<kChunkElements>(own, &y(row, 0));
      for_each_entry<Lower>(a, row, first, end, [&](int k, Number entry) {
        Number known[Columns];
        read_chunks<kChunkElements>(known, &y(k, 0));
#pragma unroll
        for (int j = 0; j < Columns; ++j) own[j] = subtract_product(own[j], entry, known[j]);
      });
      write_chunks<kChunkElements>(&y(row, 0), own);
    });
    __syncthreads();
  }
}

/// Solves for the columns of `y` with one triangle of the factors.
template <bool Lower>
__forceinline__ void substitute(Matrix a, Slab slab, int order, Matrix y, int columns) {
  if constexpr (kIsOneBlock && kColumns > 0 && kColumns <= kMostFewColumns) {
    substitute_few<Lower, kColumns>(a, order, y);
  } else if constexpr (kSlab > 0) {
    substitute_by_slabs<Lower>(a, slab, order, y, columns);
  } else {
    substitute_many<Lower>(a, order, y, columns);
  }
}

}  // namespace numkiln::linalg
