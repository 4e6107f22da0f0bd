#pragma once

// Any order: a block takes one system after another, in shared memory if it fits and else in its
// own piece of scratch. Each warp updates whole rows, so its accesses are contiguous.

#include "linalg/cuda/block_workspace.hpp"
#include "linalg/cuda/task.cuh"
#include "runtime/device/warp.cuh"

namespace numkiln::linalg {

inline constexpr int kWarps = constants::kWarps;
inline constexpr int kThreads = kWarps * kWarpSize;

/// A row-major matrix in the block's working memory.
struct Matrix {
  Number* values;
  Int64 pitch;

  __forceinline__ Number& operator()(int row, int column) const {
    return values[row * pitch + column];
  }
};

/// Calls `visit(row, column)` for the rows and columns from `first` up to `rows` and `columns`.
template <class Visit>
__forceinline__ void for_each_entry(int first, int rows, int columns, Visit visit) {
  for (int row = first + threadIdx.x / kWarpSize; row < rows; row += kWarps) {
    for (int column = first + lane_index(); column < columns; column += kWarpSize)
      visit(row, column);
  }
  __syncthreads();
}

template <class Visit>
__forceinline__ void for_each_index(int first, int end, Visit visit) {
  for (int index = first + threadIdx.x; index < end; index += kThreads) visit(index);
  __syncthreads();
}

/// The first row from `k` on with the largest entry in column `k`. Every warp finds it for itself.
__forceinline__ int find_pivot(Matrix a, int order, int k) {
  decltype(ordered_bits(RealOf<Number>{})) largest = 0;
  int row = k;
  for (int i = k + lane_index(); i < order; i += kWarpSize) {
    const auto size = ordered_bits(magnitude(a(i, k)));
    if (size > largest) {
      largest = size;
      row = i;
    }
  }
  const bool ties = largest == group_max<kWarpSize>(largest);
  return order -
         static_cast<int>(group_max<kWarpSize>(ties ? static_cast<unsigned>(order - row) : 0U));
}

__forceinline__ void factor(Matrix a, int order, int* pivots) {
  for (int k = 0; k < order; ++k) {
    const int pivot = find_pivot(a, order, k);
    if (threadIdx.x == 0) pivots[k] = pivot + 1;
    __syncthreads();
    for_each_index(0, order, [&](int j) { swap_if(true, a(k, j), a(pivot, j)); });
    const Pivot<Number> top(a(k, k), true);
    for_each_index(k + 1, order, [&](int i) { a(i, k) = top.multiplier(a(i, k)); });
    for_each_entry(k + 1, order, order,
                   [&](int i, int j) { a(i, j) = subtract_product(a(i, j), a(i, k), a(k, j)); });
  }
}

/// Returns the info of the factors, and fills `sources[k]` with the row that became row k.
__forceinline__ int check_factors(Matrix a, int order, const int* pivots, int* sources) {
  __shared__ int info;
  if (threadIdx.x == 0) {
    int found = 0;
    for (int k = 0; k < order; ++k) sources[k] = k;
    for (int k = 0; k < order; ++k) {
      if (is_possible_pivot(pivots[k], k, order)) {
        swap_if(true, sources[k], sources[pivots[k] - 1]);
      } else {
        found = kBadPivots;
      }
      if (found == 0 && magnitude(a(k, k)) == 0) found = k + 1;
    }
    info = found;
  }
  __syncthreads();
  return info;
}

/// Solves with one triangle of `a`. Row k of `y` is divided last, so that no thread reads it in the
/// step in which another writes it.
template <bool Lower, bool UnitDiagonal>
__forceinline__ void substitute(Matrix a, int order, Matrix y, int columns) {
  const auto finished = [&](int k, int column) {
    return UnitDiagonal ? y(k, column) : Divisor<Number>(a(k, k)).divide(y(k, column));
  };
  for (int step = 0; step < order; ++step) {
    const int k = Lower ? step : order - 1 - step;
    for_each_index(Lower ? k + 1 : 0, Lower ? order : k, [&](int i) {
      for (int column = 0; column < columns; ++column) {
        y(i, column) = subtract_product(y(i, column), a(i, k), finished(k, column));
      }
    });
  }
  if constexpr (!UnitDiagonal) {
    for_each_entry(0, order, columns,
                   [&](int k, int column) { y(k, column) = finished(k, column); });
  }
}

template <class T>
__forceinline__ T& entry(T* first, const Operand& operand, Int64 row, Int64 column) {
  return first[row * operand.row_stride + column * operand.column_stride];
}

__forceinline__ void solve_system(const Systems& systems, int system, const BlockWorkspace& layout,
                                  char* memory) {
  const int order = systems.order;
  const Matrix a{reinterpret_cast<Number*>(memory), layout.pitch()};
  const Matrix y{reinterpret_cast<Number*>(memory + layout.rhs_offset()), kColumns};
  int* const pivots = reinterpret_cast<int*>(memory + layout.pivots_offset());
  int* const sources = pivots + order;

  const Number* const given = start_of<const Number>(systems, systems.a, system);
  for_each_entry(0, order, order, [&](int i, int j) { a(i, j) = entry(given, systems.a, i, j); });
  if constexpr (kFactors) {
    factor(a, order, pivots);
  } else {
    const int* const from = start_of<const int>(systems, systems.pivots, system);
    for_each_index(0, order, [&](int k) { pivots[k] = entry(from, systems.pivots, k, 0); });
  }
  const int info = check_factors(a, order, pivots, sources);
  if (threadIdx.x == 0) report(systems, system, info);

  if constexpr (kWritesFactors) {
    Number* const factors = start_of<Number>(systems, systems.factors, system);
    int* const to = start_of<int>(systems, systems.pivots, system);
    for_each_entry(0, order, order,
                   [&](int i, int j) { entry(factors, systems.factors, i, j) = a(i, j); });
    for_each_index(0, order, [&](int k) { entry(to, systems.pivots, k, 0) = pivots[k]; });
  }
  if constexpr (kColumns > 0) {
    const Number* const b = start_of<const Number>(systems, systems.b, system);
    Number* const x = start_of<Number>(systems, systems.x, system);
    for (Int64 first = 0; first < systems.right_hand_sides; first += kColumns) {
      const int columns = columns_from(systems, first);
      for_each_entry(0, order, columns, [&](int i, int j) {
        y(i, j) = incoming(entry(b, systems.b, kTransposed ? i : sources[i], first + j));
      });
      substitute<true, !kTransposed>(a, order, y, columns);
      substitute<false, kTransposed>(a, order, y, columns);
      for_each_entry(0, order, columns, [&](int i, int j) {
        entry(x, systems.x, kTransposed ? sources[i] : i, first + j) = outgoing(y(i, j), info);
      });
    }
  }
  __syncthreads();
}

}  // namespace numkiln::linalg

extern "C" __global__ void __launch_bounds__(constants::kWarps * 32)
    block_per_system(const __grid_constant__ numkiln::linalg::Systems systems) {
  using namespace numkiln::linalg;
  extern __shared__ __align__(16) char shared_memory[];
  const BlockWorkspace layout{systems.order, kColumns, sizeof(Number)};
  char* const memory = constants::kInSharedMemory
                           ? shared_memory
                           : static_cast<char*>(systems.scratch) + blockIdx.x * layout.bytes();
  for (int system = blockIdx.x; system < systems.count; system += gridDim.x) {
    solve_system(systems, system, layout, memory);
  }
}
