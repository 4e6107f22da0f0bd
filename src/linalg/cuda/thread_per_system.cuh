#pragma once

// The smallest orders: a thread holds one whole system in registers, so the arithmetic needs no
// communication and the kernel runs at the speed of memory. A warp loads its 32 systems into shared
// memory in one coalesced sweep; for tiny systems it loads several such tiles at once, to keep
// enough bytes in flight. Warps never wait for each other.

#include "linalg/cuda/register_lu.cuh"
#include "linalg/cuda/tile.cuh"

namespace numkiln::linalg {

inline constexpr int kOrder = constants::kOrder;
inline constexpr int kWarps = constants::kWarps;
inline constexpr int kTilesPerWarp = constants::kTilesPerWarp;
inline constexpr auto kRhsLayout = static_cast<Layout>(constants::kRhsLayout);
inline constexpr auto kSolutionLayout = static_cast<Layout>(constants::kSolutionLayout);

/// The widest chunk, in elements, that `elements` is a multiple of.
template <class T>
constexpr int chunk_of(int elements) {
  return greatest_common_divisor(elements, kWidestChunk / sizeof(T));
}

template <class T, int Columns>
using ThreadTile = Tile<T, kWarpSize, kOrder, Columns, Columns,
                        conflict_free_pitch(kOrder* Columns, chunk_of<T>(kOrder* Columns))>;

// A kernel that does not touch one of these gets no memory for it.
__shared__ ThreadTile<Number, kOrder> matrix_tiles[kWarps * kTilesPerWarp];
__shared__ ThreadTile<Number, (kColumns > 0 ? kColumns : 1)> rhs_tiles[kWarps * kTilesPerWarp];
__shared__ ThreadTile<int, 1> pivot_tiles[kWarps * kTilesPerWarp];

__forceinline__ void start_loads(const Systems& systems, Share share, int slot) {
  matrix_tiles[slot].load<kMatrixLayout>(systems, systems.a, share);
  if constexpr (kColumns > 0) rhs_tiles[slot].load<kRhsLayout>(systems, systems.b, share);
  if constexpr (!kFactors) pivot_tiles[slot].load<Layout::kByRows>(systems, systems.pivots, share);
}

__forceinline__ void store_factors(const Systems& systems, Share share, int slot,
                                   const Number (&a)[kOrder * kOrder],
                                   const int (&pivots)[kOrder]) {
  write_chunks<chunk_of<Number>(kOrder * kOrder)>(matrix_tiles[slot].system(lane_index()), a);
#pragma unroll
  for (int k = 0; k < kOrder; ++k) pivot_tiles[slot].system(lane_index())[k] = pivots[k] + 1;
  matrix_tiles[slot].store<kFactorsLayout>(systems, systems.factors, share);
  pivot_tiles[slot].store<Layout::kByRows>(systems, systems.pivots, share);
}

/// Solves every right-hand side with complete factors. The first block of them is loaded already.
__forceinline__ void solve_columns(const Systems& systems, Share share, int slot, int info,
                                   const Number (&a)[kOrder * kOrder],
                                   const int (&pivots)[kOrder]) {
  Number* const block = rhs_tiles[slot].system(lane_index());
  for (Int64 first = 0;;) {
    const int columns = columns_from(systems, first);
#pragma unroll 1
    for (int column = 0; column < columns; ++column) {
      Number y[kOrder];
#pragma unroll
      for (int i = 0; i < kOrder; ++i) y[i] = incoming(block[i * kColumns + column]);
      if constexpr (!kTransposed) permute<false>(y, pivots);
      substitute<true, !kTransposed>(a, y);
      substitute<false, kTransposed>(a, y);
      if constexpr (kTransposed) permute<true>(y, pivots);
#pragma unroll
      for (int i = 0; i < kOrder; ++i) block[i * kColumns + column] = outgoing(y[i], info);
    }
    rhs_tiles[slot].store<kSolutionLayout>(systems, systems.x, share, first, columns);
    first += kColumns;
    if (!kHasMoreColumns || first >= systems.right_hand_sides) return;
    rhs_tiles[slot].load<kRhsLayout>(systems, systems.b, share, first,
                                     columns_from(systems, first));
    await_copies();
  }
}

__forceinline__ void solve_tile(const Systems& systems, Share share, int slot) {
  const int lane = lane_index();
  Number a[kOrder * kOrder];
  Number y[kOrder]{};
  int pivots[kOrder];
  read_chunks<chunk_of<Number>(kOrder * kOrder)>(a, matrix_tiles[slot].system(lane));
  if constexpr (kRides) read_chunks<chunk_of<Number>(kOrder)>(y, rhs_tiles[slot].system(lane));

  int info;
  if constexpr (kFactors) {
    info = factor(a, y, pivots);
  } else {
#pragma unroll
    for (int k = 0; k < kOrder; ++k) pivots[k] = max(pivot_tiles[slot].system(lane)[k], 0) - 1;
    info = check_factors(a, pivots);
  }
  if (lane < share.count) report(systems, share.first + lane, info);
  if constexpr (kWritesFactors) store_factors(systems, share, slot, a, pivots);

  if constexpr (kRides) {
    substitute<false, false>(a, y);
#pragma unroll
    for (int i = 0; i < kOrder; ++i) y[i] = outgoing(y[i], info);
    write_chunks<chunk_of<Number>(kOrder)>(rhs_tiles[slot].system(lane), y);
    rhs_tiles[slot].store<kSolutionLayout>(systems, systems.x, share);
  } else if constexpr (kColumns > 0) {
    solve_columns(systems, share, slot, info, a, pivots);
  }
}

}  // namespace numkiln::linalg

extern "C" __global__ void __launch_bounds__(constants::kWarps * 32, constants::kMinBlocks)
    thread_per_system(const __grid_constant__ numkiln::linalg::Systems systems) {
  using namespace numkiln::linalg;
  const int first_slot = threadIdx.x / kWarpSize * kTilesPerWarp;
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
    if (share.count > 0) solve_tile(systems, share, first_slot + tile);
  }
}
