#pragma once

// The smallest orders: a thread holds one whole system in registers, so the arithmetic needs no
// communication and the kernel runs at the speed of memory. A warp loads its 32 systems into shared
// memory in one coalesced sweep; for tiny systems it loads several such tiles at once, to keep
// enough bytes in flight. Warps never wait for each other.

#include "linalg/cuda/determinant.cuh"
#include "linalg/cuda/register_householder.cuh"
#include "linalg/cuda/tile.cuh"

namespace numkiln::linalg {

inline constexpr int kWarps = constants::kWarps;
inline constexpr int kTilesPerWarp = constants::kTilesPerWarp;

/// The widest chunk, in elements, that `elements` is a multiple of.
template <class T>
constexpr int chunk_of(int elements) {
  return greatest_common_divisor(elements, kWidestChunk / sizeof(T));
}

template <class T, int Rows, int Columns>
using ThreadTile = Tile<T, kWarpSize, Rows, Columns, Columns,
                        conflict_free_pitch(Rows* Columns, chunk_of<T>(Rows* Columns))>;

// A kernel that does not touch one of these gets no memory for it.
__shared__ ThreadTile<Number, kRows, kOrder> matrix_tiles[kWarps * kTilesPerWarp];
__shared__ ThreadTile<Number, kRows, (kColumns > 0 ? kColumns : 1)>
    rhs_tiles[kWarps * kTilesPerWarp];
__shared__ ThreadTile<Number, kOrder, 1> fit_tiles[kWarps * kTilesPerWarp];
__shared__ ThreadTile<int, kSteps, 1> pivot_tiles[kWarps * kTilesPerWarp];

__forceinline__ void start_loads(const Systems& systems, Share share, int slot) {
  prefetch_pointers(systems, share.first + min(lane_index(), share.count - 1));
  matrix_tiles[slot].load<kMatrixLayout>(systems, systems.a, share);
  matrix_tiles[slot].prefetch_ahead(systems, share);
  if constexpr (kColumns > 0 && !kInverts) {
    rhs_tiles[slot].load<kRhsLayout>(systems, systems.b, share);
  }
  if constexpr (kIsLu && !kFactors) {
    pivot_tiles[slot].load<Layout::kByRows>(systems, systems.pivots, share);
  }
}

/// A thread's system, of a tile that is loaded.
class System {
 public:
  __forceinline__ System(const Systems& systems, Share share, int slot)
      : systems_(systems), share_(share), slot_(slot), own_(systems, share.first + lane_index()) {}

  __forceinline__ void run() {
    read();
    if constexpr (kFactors && kIsLu) factor_by_lu(a_, y_, pivots_);
    if constexpr (kFactors && kIsCholesky) factor_by_cholesky(a_);
    if constexpr (kIsQr) fit(a_, y_, pivots_, own_, static_cast<Real>(systems_.least_share));
    info_ = info_of(a_);
    if constexpr (!kFactors && kIsLu) read_pivots();
    info_ = own_.info_from(info_);
    report(systems_, own_, info_);

    if constexpr (kWritesFactors) store_factors();
    if constexpr (kFindsDeterminant) store_determinant();
    if constexpr (kInverts) {
      invert();
    } else if constexpr (kIsQr) {
      store_fit();
    } else if constexpr (kRides) {
      finish_riding_column();
    } else if constexpr (kColumns > 0) {
      solve_columns();
    }
  }

 private:
  __forceinline__ Number* shared_matrix() const { return matrix_tiles[slot_].system(lane_index()); }
  __forceinline__ Number* shared_rhs() const { return rhs_tiles[slot_].system(lane_index()); }
  __forceinline__ int* shared_pivots() const { return pivot_tiles[slot_].system(lane_index()); }

  __forceinline__ void read() {
    read_chunks<chunk_of<Number>(kRows * kOrder)>(a_, shared_matrix());
    if constexpr (kRides) read_chunks<chunk_of<Number>(kRows)>(y_, shared_rhs());
    // A fit keeps all rows of a tall matrix, and ones would count in its test of the rank.
#pragma unroll
    for (int i = 0; kHasOrders && i < kRows; ++i) {
      const bool pads_row = (!kIsQr || kRows == kOrder) && own_.pads(i);
      y_[i] = select(pads_row, Number{}, y_[i]);
#pragma unroll
      for (int j = 0; j < kOrder; ++j) {
        a_[i * kOrder + j] =
            select(pads_row || own_.pads(j), kIsQr ? Number{} : identity(i, j), a_[i * kOrder + j]);
      }
    }
  }

  __forceinline__ void read_pivots() {
#pragma unroll
    for (int k = 0; k < kSteps; ++k) {
      pivots_[k] = checked_pivot(shared_pivots()[k], k, kHasOrders ? own_.order : kOrder) - 1;
      if (pivots_[k] < 0) info_ = kBadPivots;
    }
  }

  __forceinline__ void store_factors() {
    write_chunks<chunk_of<Number>(kRows * kOrder)>(shared_matrix(), a_);
    matrix_tiles[slot_].store<kFactorsLayout, kKeepsUpper>(systems_, systems_.factors, share_);
    if constexpr (kIsLu) {
#pragma unroll
      for (int k = 0; k < kSteps; ++k) shared_pivots()[k] = own_.pivot_from(pivots_[k] + 1, k);
      pivot_tiles[slot_].store<Layout::kByRows>(systems_, systems_.pivots, share_);
    }
  }

  __forceinline__ void store_determinant() const {
    Determinant determinant;
#pragma unroll
    for (int k = 0; k < kSteps; ++k) determinant.multiply_by(a_[k * kOrder + k], pivots_[k] != k);
    determinant.store(systems_, own_);
  }

  /// The inverse takes the place of the matrix in the tile.
  __forceinline__ void invert() {
#pragma unroll 1
    for (int column = 0; column < kOrder; ++column) {
#pragma unroll
      for (int i = 0; i < kRows; ++i) y_[i] = identity(i, column);
      substitute(a_, pivots_, y_);
#pragma unroll
      for (int i = 0; i < kRows; ++i) shared_matrix()[i * kOrder + column] = outgoing(y_[i], info_);
    }
    matrix_tiles[slot_].store<kSolutionLayout>(systems_, systems_.x, share_);
  }

  /// The elimination has done the forward half.
  __forceinline__ void finish_riding_column() {
    substitute_back(a_, y_);
#pragma unroll
    for (int i = 0; i < kRows; ++i) y_[i] = outgoing(y_[i], info_);
    write_chunks<chunk_of<Number>(kRows)>(shared_rhs(), y_);
    rhs_tiles[slot_].store<kSolutionLayout>(systems_, systems_.x, share_);
  }

  __forceinline__ void store_fit() const {
    Number* const shared = fit_tiles[slot_].system(lane_index());
#pragma unroll
    for (int k = 0; k < kSteps; ++k) shared[pivots_[k]] = outgoing(y_[k], info_);
    fit_tiles[slot_].store<kSolutionLayout>(systems_, systems_.x, share_);
  }

  /// The first block of right-hand sides is loaded already.
  __forceinline__ void solve_columns() {
    Number* const block = shared_rhs();
    for (Int64 first = 0;;) {
      const int columns = columns_from(systems_, first);
#pragma unroll 1
      for (int column = 0; column < columns; ++column) {
#pragma unroll
        for (int i = 0; i < kRows; ++i) {
          y_[i] = select(own_.pads(i), Number{}, incoming(block[i * kColumns + column]));
        }
        substitute(a_, pivots_, y_);
#pragma unroll
        for (int i = 0; i < kRows; ++i) block[i * kColumns + column] = outgoing(y_[i], info_);
      }
      rhs_tiles[slot_].store<kSolutionLayout>(systems_, systems_.x, share_, first, columns);
      first += kColumns;
      if (first >= all_columns(systems_)) return;
      rhs_tiles[slot_].load<kRhsLayout>(systems_, systems_.b, share_, first,
                                        columns_from(systems_, first));
      await_copies();
    }
  }

  const Systems& systems_;
  Share share_;
  int slot_;
  Assignment own_;
  Matrix a_;
  Column y_{};
  Pivots pivots_{};
  int info_;
};

}  // namespace numkiln::linalg

extern "C" __global__ void __launch_bounds__(constants::kWarps * 32, constants::kMinBlocks)
    thread_per_system(const __grid_constant__ numkiln::linalg::Systems systems) {
  using namespace numkiln::linalg;
  const int first_slot = warp_index() * kTilesPerWarp;
  const int first_tile = blockIdx.x * (kWarps * kTilesPerWarp) + first_slot;
#pragma unroll
  for (int tile = 0; tile < kTilesPerWarp; ++tile) {
    const Share share = share_of(systems, first_tile + tile, kWarpSize);
    if (share.count > 0) start_loads(systems, share, first_slot + tile);
  }
  await_copies();
#pragma unroll
  for (int tile = 0; tile < kTilesPerWarp; ++tile) {
    const Share share = share_of(systems, first_tile + tile, kWarpSize);
    if (share.count > 0) System(systems, share, first_slot + tile).run();
  }
}
