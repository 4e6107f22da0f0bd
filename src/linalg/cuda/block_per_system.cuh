#pragma once

// Any order: a block holds one system, in shared memory if it fits and else in its own piece of
// scratch. The work goes by panels, so most of it is an update in which each entry that is read
// serves a panel's width of products. A system takes only the time of its own order.

#include "linalg/cuda/block_slabs.cuh"
#include "linalg/cuda/block_substitute.cuh"
#include "linalg/cuda/determinant.cuh"
#include "linalg/cuda/workspaces.hpp"

namespace numkiln::linalg {

/// The first block of right-hand sides goes through the elimination with the matrix.
inline constexpr bool kRides = kIsLu && kFactors && kColumns > 0;
/// Whether any right-hand side needs the exchanges and L afterwards.
inline constexpr bool kNeedsSources = kIsLu && kColumns > 0 && !(kRides && kIsOneBlock);
inline constexpr bool kFactorsBySlabs = kFactors && kSlab > 0;

class System {
 public:
  __forceinline__ System(const Systems& systems, int system, const BlockWorkspace& layout,
                         char* memory, char* shared_memory)
      : systems_(systems),
        own_(systems, system),
        order_(max(own_.order, 0)),
        rows_(kHasOrders ? order_ : systems.rows),
        steps_(min(rows_, order_)),
        pivots_(reinterpret_cast<int*>(memory + layout.pivots_offset())),
        sources_(kKeepsRows ? reinterpret_cast<int*>(shared_memory) : pivots_ + layout.steps()),
        slab_{reinterpret_cast<Number*>(
            shared_memory + SlabWorkspace::of(layout, kSlabColumns, kFactors).values_offset())},
        a_{reinterpret_cast<Number*>(memory), layout.pitch(), sources_},
        y_(a_.from_column(padded(order_))) {}

  __forceinline__ void run() {
    if constexpr (kKeepsRows) {
      for_each_index(0, padded(rows_), [&](int row) { sources_[row] = row; });
      __syncthreads();
    }
    if constexpr (!kFactorsBySlabs) {
      load_matrix();
      pad_matrix();
    }
    if constexpr (kRides) load_columns<false>(0);
    if constexpr (kIsLu && !kFactors) load_pivots();
    await_copies();
    __syncthreads();
    factor();
    const int info = find_info();
    if (thread_index() == 0) report(systems_, own_, info);

    if constexpr (kWritesFactors) store_factors();
    if constexpr (kFindsDeterminant) store_determinant();
    if constexpr (kNeedsSources && !kKeepsRows) trace_pivots();
    if constexpr (kColumns > 0) solve_columns(info);
    __syncthreads();
  }

 private:
  template <Layout Walk, class Read, class Write>
  static __forceinline__ void move(int rows, int columns, Read read, Write write) {
    transfer<kThreads, Walk>(thread_index(), rows, columns, read, write);
  }

  __forceinline__ void load_matrix() const {
    constexpr int kWidth = kMatrixLayout == Layout::kPacked ? kChunkElements : 1;
    using Piece = Chunk<Number, kWidth>;
    const View<const Number> given(systems_, systems_.a, own_.system);
    start_loading<Piece, kThreads, kMatrixLayout, kInSharedMemory>(
        thread_index(), rows_, order_ / kWidth,
        [&](int row, int piece) { return !kIsCholesky || piece * kWidth <= row; },
        [&](int row, int piece) {
          return reinterpret_cast<const Piece*>(&given(row, piece * kWidth));
        },
        [&](int row, int piece) { return reinterpret_cast<Piece*>(&a_(row, piece * kWidth)); });
  }

  __forceinline__ void pad_matrix() const {
    const int rows = padded(rows_);
    const int columns = padded(order_);
    for_each_index(0, rows_, [&](int row) {
      for (int column = order_; column < columns; ++column) a_(row, column) = Number{};
    });
    for_each_index(0, columns, [&](int column) {
      for (int row = rows_; row < rows; ++row) a_(row, column) = identity(row, column);
    });
  }

  __forceinline__ void load_pivots() const {
    const View<const int> given(systems_, systems_.pivots, own_.system);
    for_each_index(0, order_, [&](int k) { pivots_[k] = checked_pivot(given(k), k, order_); });
  }

  /// Fills whole chunks and whole panels.
  template <bool Permutes>
  __forceinline__ void load_columns(Int64 first) const {
    const RightHandSides b(systems_, own_);
    const int columns = columns_from(systems_, first);
    move<kRhsLayout>(
        padded(order_), chunks_for(columns) * kChunkElements,
        [&](int row, int column) {
          if (row >= order_ || column >= columns) return Number{};
          return b(Permutes ? sources_[row] : row, first + column);
        },
        [&](int row, int column, Number value) { y_(row, column) = value; });
  }

  /// A chunk of what loading and padding would have put into the matrix.
  __forceinline__ WideChunk given_chunk(const View<const Number>& given, int row, int first) const {
    if (kRides && first >= padded(order_)) return a_.chunk(row, first);
    const int source = a_.place_of(row);
    if (kMatrixLayout == Layout::kPacked && row < rows_ && first < order_) {
      return reinterpret_cast<const WideChunk&>(given(source, first));
    }
    WideChunk chunk;
#pragma unroll
    for (int column = first; column < first + kChunkElements; ++column) {
      Number entry = select(row < rows_, Number{}, identity(row, column));
      if (kMatrixLayout != Layout::kPacked && row < rows_ &&
          column < (kIsCholesky ? row + 1 : order_)) {
        entry = given(source, column);
      }
      chunk.values[column - first] = entry;
    }
    return chunk;
  }

  __forceinline__ void factor() const {
    const int columns = padded(order_) + (kRides ? columns_from(systems_, 0) : 0);
    if constexpr (kFactorsBySlabs) {
      const View<const Number> given(systems_, systems_.a, own_.system);
      factor_by_slabs(a_, slab_, rows_, steps_, columns, pivots_,
                      [&](int row, int first) { return given_chunk(given, row, first); });
    } else if constexpr (kIsCholesky) {
      kFactors ? factor_by_cholesky(a_, order_, order_) : mirror_factor(a_, order_);
    } else if constexpr (kFactors) {
      factor_by_lu<(kWritesFactors || kNeedsSources)>(a_, rows_, steps_, columns, pivots_);
    }
  }

  /// Every warp finds it for itself.
  __forceinline__ int find_info() const {
    if constexpr (kIsLu && !kFactors) {
      if (first_where<kWarpSize>(steps_, [&](int k) { return pivots_[k] == 0; })) return kBadPivots;
    }
    return own_.info_from(first_where<kWarpSize>(steps_, [&](int k) { return fails(a_(k, k)); }));
  }

  __forceinline__ void store_factors() const {
    const View<Number> factors(systems_, systems_.factors, own_.system);
    move<kFactorsLayout>(
        systems_.rows, systems_.order,
        [&](int row, int column) {
          if (own_.pads(max(row, column))) return identity(row, column);
          return kIsCholesky && column > row ? Number{} : a_(row, column);
        },
        [&](int row, int column, Number value) {
          if (!kKeepsUpper || column <= row) factors(row, column) = value;
        });
    if constexpr (kIsLu) {
      const View<int> pivots(systems_, systems_.pivots, own_.system);
      for_each_index(0, min(systems_.rows, systems_.order),
                     [&](int k) { pivots(k) = own_.pads(k) ? k + 1 : pivots_[k]; });
    }
  }

  __forceinline__ void store_determinant() const {
    if (warp_index() > 0) return;
    Determinant determinant;
    for (int k = lane_index(); k < order_; k += kWarpSize) {
      determinant.multiply_by(a_(k, k), pivots_[k] != k + 1);
    }
    determinant.combine<kWarpSize>();
    if (thread_index() == 0) determinant.store(systems_, own_);
  }

  /// Undoing the exchanges, last first, leads from a row to where it came from. An impossible pivot
  /// exchanges nothing.
  __forceinline__ void trace_pivots() const {
    for_each_index(0, order_, [&](int row) {
      int source = row;
#pragma unroll 4
      for (int k = row; k >= 0; --k) source = exchanged(source, k, max(pivots_[k] - 1, k));
      sources_[row] = source;
    });
    __syncthreads();
  }

  __forceinline__ void solve_columns(int info) const {
    const View<Number> x(systems_, systems_.x, own_.system);
#pragma unroll 1
    for (Int64 first = 0; first < all_columns(systems_); first += kColumns) {
      const int columns = columns_from(systems_, first);
      if (!kRides || first > 0) {
        __syncthreads();
        load_columns<kUnitLower>(first);
        __syncthreads();
        substitute<true>(a_, slab_, order_, y_, columns);
      }
      substitute<false>(a_, slab_, order_, y_, columns);
      move<kSolutionLayout>(
          systems_.order, columns,
          [&](int row, int column) {
            if (!own_.pads(row)) return y_(row, column);
            return kInverts ? identity(row, first + column) : Number{};
          },
          [&](int row, int column, Number value) {
            x(kTransposed && !own_.pads(row) ? sources_[row] : row, first + column) =
                outgoing(value, info);
          });
    }
  }

  const Systems& systems_;
  Assignment own_;
  int order_;
  int rows_;
  int steps_;
  int* pivots_;
  /// The row that became each row.
  int* sources_;
  Slab slab_;
  Matrix a_;
  Matrix y_;
};

}  // namespace numkiln::linalg

extern "C" __global__ void __launch_bounds__(constants::kWarps * 32, constants::kMinBlocks)
    block_per_system(const __grid_constant__ numkiln::linalg::Systems systems) {
  using namespace numkiln::linalg;
  extern __shared__ __align__(16) char shared_memory[];
  const BlockWorkspace layout{systems.rows,   systems.order, kColumns,
                              sizeof(Number), padded(1),     kInSharedMemory};
  char* const memory = kInSharedMemory
                           ? shared_memory
                           : static_cast<char*>(systems.scratch) + blockIdx.x * layout.bytes();
#pragma unroll 1
  for (int system = blockIdx.x; system < systems.count; system += gridDim.x) {
    System(systems, system, layout, memory, shared_memory).run();
  }
}
