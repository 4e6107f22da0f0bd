#pragma once

// A matrix in scratch is bound by the bytes that it moves, so it goes by slabs of several panels,
// in Crout's order: an entry is read from the input, takes all earlier steps in one product, and is
// written when it is final. Only the slab is in shared memory, which leaves room for other blocks
// to work while this one waits for a pivot. No row moves in scratch.

#include "linalg/cuda/block_cholesky.cuh"
#include "linalg/cuda/block_lu.cuh"
#include "linalg/cuda/block_product.cuh"
#include "linalg/cuda/workspaces.hpp"

namespace numkiln::linalg {

using Slab = MatrixOf<SlabWorkspace{0, kSlab, sizeof(Number)}.pitch()>;
inline constexpr int kSlabColumns = padded(1);
static_assert(kSlab % kSquare == 0);

__shared__ int slab_pivots[kSlabColumns];

/// Copies rows of the slab to the matrix, from (first, first) on, or back.
template <bool ToSlab>
__forceinline__ void move_slab(Matrix a, Slab slab, int first, int rows) {
  constexpr int kAcross = kSlabColumns / kChunkElements;
#pragma unroll 4
  for (int index = thread_index(); index < rows * kAcross; index += kThreads) {
    const int row = index / kAcross;
    const int column = index % kAcross * kChunkElements;
    WideChunk& near = slab.chunk(row, column);
    WideChunk& far = a.chunk(first + row, first + column);
    (ToSlab ? near : far) = ToSlab ? far : near;
  }
}

/// Solves with a triangle of the slab's first rows, for the rows of `y` from `first` on.
template <bool Lower>
__forceinline__ void solve_with_slab(Slab slab, Matrix y, int first, Span columns) {
  __syncthreads();
  for_each_index(columns.begin, columns.end,
                 [&](int column) { solve_column<Lower, kSlabColumns>(slab, 0, y, first, column); });
  __syncthreads();
}

/// Factors the columns from `first` on in the slab, and leaves them in the matrix too.
template <class Read>
__forceinline__ void factor_slab(Matrix a, Slab slab, int first, int rows, int steps, int* pivots,
                                 Read read) {
  const int own_steps = min(steps - first, kSlabColumns);
  subtract_products(a, a, {first, padded(rows)}, {first, first + kSlabColumns}, {0, first}, read,
                    [&](int row, int column, const WideChunk& sum) {
                      slab.chunk(row - first, column - first) = sum;
                    });
  __syncthreads();
  if constexpr (kIsCholesky) {
    factor_by_cholesky(slab, rows - first, own_steps);
  } else {
    factor_by_lu<true>(slab, rows - first, own_steps, kSlabColumns, slab_pivots);
    for (int k = 0; thread_index() == 0 && k < own_steps; ++k) {
      const int pivot = pivots[first + k] = first + slab_pivots[k];
      swap_if(true, a.sources[first + k], a.sources[pivot - 1]);
    }
    __syncthreads();
  }
  move_slab<false>(a, slab, first, padded(rows) - first);
}

/// `read(row, column)` gives a chunk of the padded input, and of the columns that ride along.
template <class Read>
__forceinline__ void factor_by_slabs(Matrix a, Slab slab, int rows, int steps, int columns,
                                     int* pivots, Read read) {
#pragma unroll 1
  for (int first = 0; first < steps; first += kSlabColumns) {
    const int next = first + kSlabColumns;
    factor_slab(a, slab, first, rows, steps, pivots, read);
    if constexpr (kIsCholesky) {
      for_each_index(next, columns, [&](int column) {
        Number row[kSlabColumns];
        slab.read(row, column - first, 0);
#pragma unroll
        for (int k = 0; k < kSlabColumns; ++k) a(first + k, column) = conjugate(row[k]);
      });
      __syncthreads();
    } else {
      subtract_products(
          a, a, {first, next}, {next, columns}, {0, first}, read,
          [&](int row, int column, const WideChunk& sum) { a.chunk(row, column) = sum; });
      solve_with_slab<true>(slab, a, first, {next, columns});
    }
  }
}

template <bool Lower>
__forceinline__ void substitute_by_slabs(Matrix a, Slab slab, int order, Matrix y, int columns) {
  const int size = padded(order);
#pragma unroll 1
  for (int done = 0; done < size; done += kSlabColumns) {
    const int first = Lower ? done : size - kSlabColumns - done;
    const int next = first + kSlabColumns;
    move_slab<true>(a, slab, first, kSlabColumns);
    subtract_products(a, y, {first, next}, {0, columns}, Lower ? Span{0, first} : Span{next, size});
    solve_with_slab<Lower>(slab, y, first, {0, columns});
  }
}

}  // namespace numkiln::linalg
