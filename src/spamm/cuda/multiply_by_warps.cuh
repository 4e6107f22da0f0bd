#pragma once

// A thread block sums an output, and computes exactly the products that passed.
//
// Each of its eight warps holds the same piece of all 16 tiles, so they are equally busy whichever
// products a step has. Each also copies one of the step's eight tiles to shared memory, a few steps
// ahead, if the step uses it. Where outputs are too few for the card, several thread blocks share
// the tiles of each.

#include "spamm/cuda/cores.cuh"
#include "spamm/cuda/outputs.cuh"

namespace numkiln::tiled {

inline constexpr int kStages = constants::kStages;
inline constexpr int kStageBytes = stage_bytes(kCore, sizeof(T));
inline constexpr int kChunksInRow = kTile * sizeof(T) / device::kWidestChunk;
inline constexpr int kRowsInCopy = kWarpSize / kChunksInRow;
/// A step's copies are spread over so many turns, so that they do not hold up its loads.
inline constexpr int kTurns = 2 * kFan;

/// The sums for float16 are far more exact than their result.
inline constexpr bool kHasTotals = sizeof(T) > 2;
inline constexpr int kStepsOfSums = 32;

/// The tiles of its output that this thread block takes.
__forceinline__ unsigned own_tiles(const Multiplication& work) {
  // Rows and columns in turn, so that a share loads the fewest tiles.
  constexpr unsigned kHalves[kMostHalvings] = {0x00FF, 0x3333, 0x0F0F, 0x5555};
  unsigned tiles = ~0U;
#pragma unroll
  for (int at = 0; at < (constants::kSharesOutputs ? kMostHalvings : 0); ++at) {
    if (at < work.halvings) tiles &= (blockIdx.x >> at & 1) == 0 ? kHalves[at] : ~kHalves[at];
  }
  return tiles;
}

/// Copies the warp's tile of each step in turn. Its lanes look up 32 steps at a time.
class Copier {
 public:
  __forceinline__ Copier(const Multiplication& work, const Output& output)
      : work_(work), output_(output), is_of_a_(warp_index() < kFan), line_(warp_index() % kFan) {
    const Tiles& tiles = operand().tiles;
    source_row_bytes_ = (tiles.is_packed ? kTile : tiles.row_stride) * Int64{sizeof(T)};
  }

  /// Turns to a step, which may lie past the end, and returns its products.
  __forceinline__ unsigned begin(int step, char* stage) {
    if (step % kWarpSize == 0) look_up(step + lane_index());
    const auto tile = reinterpret_cast<const char*>(
        __shfl_sync(kWholeWarp, reinterpret_cast<UInt64>(own_tile_), step % kWarpSize));
    const int row = lane_index() / kChunksInRow;
    const int within = lane_index() % kChunksInRow * device::kWidestChunk;
    is_used_ = tile != nullptr;
    from_ = tile + row * source_row_bytes_ + within;
    to_ = stage + warp_index() * kTileBytes + row * kRowBytes + within;
    return __shfl_sync(kWholeWarp, own_products_, step % kWarpSize);
  }

  __forceinline__ void copy(int turn) {
#pragma unroll
    for (int at = turn * kChunksInRow / kTurns; at < (turn + 1) * kChunksInRow / kTurns; ++at) {
      if (is_used_)
        device::copy_to_shared<device::kWidestChunk>(to_ + at * kRowsInCopy * kRowBytes, from_);
      from_ += kRowsInCopy * source_row_bytes_;
    }
  }

  __forceinline__ void copy_all() {
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) copy(turn);
    device::commit_copies();
  }

 private:
  __forceinline__ const Operand& operand() const { return is_of_a_ ? work_.a : work_.b; }

  __forceinline__ void look_up(int at) {
    own_tile_ = nullptr;
    if (at >= output_.step_count) return;
    const Step step = work_.steps[output_.first_step + at];
    own_products_ = step.products & own_tiles(work_);
    if ((own_products_ & (is_of_a_ ? row_mask(line_) : column_mask(line_))) == 0) return;
    const Block block = operand().index.blocks[is_of_a_ ? step.a_block : step.b_block];
    const int tile = is_of_a_ ? step.a_tile(line_) : step.b_tile(line_);
    own_tile_ =
        static_cast<const T*>(operand().tiles.data) + operand().tiles.view_of(block, tile).offset;
  }

  const Multiplication& work_;
  const Output& output_;
  bool is_of_a_;
  int line_;
  Int64 source_row_bytes_;

  const T* own_tile_ = nullptr;
  unsigned own_products_ = 0;
  bool is_used_ = false;
  const char* from_ = nullptr;
  char* to_ = nullptr;
};

__forceinline__ int piece_row() { return warp_index() / kFan * kPieceRows; }
__forceinline__ int piece_column() { return warp_index() % kFan * kPieceColumns; }

__forceinline__ void sum_steps(const Multiplication& work, const Output& output, char* stages,
                               Sums& sums) {
  static_assert(kStages <= 4, "the products of the steps in flight share 64 bits");
  constexpr int kAhead = kStages - 1;
  Copier copier(work, output);
  UInt64 waiting = 0;
#pragma unroll 1
  for (int step = 0; step < kAhead; ++step) {
    waiting |= UInt64{copier.begin(step, stages + step * kStageBytes)} << (kTilesInBlock * step);
    copier.copy_all();
  }
  Totals<4 * kTilesInBlock> totals;
  int current = 0;
  int vacant = kAhead;
#pragma unroll 1
  for (int step = 0; step < output.step_count; ++step) {
    waiting |= UInt64{copier.begin(step + kAhead, stages + vacant * kStageBytes)}
               << (kTilesInBlock * kAhead);
    if constexpr (kAhead == 0) {
      __syncthreads();
      copier.copy_all();
    }
    device::await_committed<kAhead == 0 ? 0 : kAhead - 1>();
    __syncthreads();
    const char* const stage = stages + current * kStageBytes;
    const Piece piece{stage + piece_row() * kRowBytes,
                      stage + kFan * kTileBytes + piece_column() * sizeof(T)};
    const auto multiply = [&](Mask products) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        multiply_half(piece, half * kHalfDepth, products, sums, [&](int turn) {
          if constexpr (kAhead > 0) copier.copy(half * kFan + turn);
        });
      }
    };
    // Without branches, the compiler can start the loads well before their products.
    constexpr auto kAllProducts = static_cast<Mask>(~0U);
    const auto products = static_cast<Mask>(waiting);
    if (kCore == Core::kTensorDoubles && products == kAllProducts) {
      multiply(kAllProducts);
    } else {
      multiply(products);
    }
    if constexpr (kAhead > 0) device::commit_copies();
    waiting >>= kTilesInBlock;
    vacant = current;
    current = current == kAhead ? 0 : current + 1;
    if (kHasTotals && (step + 1) % kStepsOfSums == 0)
      totals.absorb(sums[0][0], step < kStepsOfSums);
  }
  if (kHasTotals && output.step_count >= kStepsOfSums) totals.add_to(sums[0][0]);
}

template <bool IsPlain>
__forceinline__ void store_pieces(const Multiplication& work, const Output& output,
                                  const Sums& sums) {
#pragma unroll
  for (int tile = 0; tile < kTilesInBlock; ++tile) {
    if (!has_tile(own_tiles(work), tile)) continue;
    const Wide(&own)[4] = sums[tile / kFan][tile % kFan];
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      store_in_tile<IsPlain, 2>(work.c, output, tile, piece_row() + lane_index() / kQuad + 8 * row,
                                piece_column() + lane_index() % kQuad * 2,
                                {narrow(own[2 * row]), narrow(own[2 * row + 1])});
    }
  }
}

}  // namespace numkiln::tiled

extern "C" __global__ void __launch_bounds__(numkiln::tiled::kThreads,
                                             constants::kSize == 2 ? 2 : 1)
    multiply_by_warps(const __grid_constant__ numkiln::tiled::Multiplication work) {
  using namespace numkiln::tiled;
  extern __shared__ __align__(16) char stages[];
  const Output output = work.outputs[blockIdx.x >> (constants::kSharesOutputs ? work.halvings : 0)];
  if (output.step_count == 0) {
    if (has_tile(own_tiles(work), 0)) write_zeros(work.c, output);
    return;
  }
  Sums sums = {};
  // The shuffle keeps the address in a register. Else each load would ask a slow special one for
  // it.
  const unsigned address = __shfl_sync(kWholeWarp, shared_address(stages), 0);
  sum_steps(work, output, static_cast<char*>(__cvta_shared_to_generic(address)), sums);
  if (is_plain<2>(work.c, output)) return store_pieces<true>(work, output, sums);
  store_pieces<false>(work, output, sums);
}
