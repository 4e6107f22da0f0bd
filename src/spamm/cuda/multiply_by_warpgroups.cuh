#pragma once

// Split float32, and float16 with a packed operand, on sm_90a. A thread block sums an output, and
// each warpgroup 64 of its rows.
//
// A warpgroup multiplies all its tiles of a step or none, and so may compute more than passed.

#include "spamm/cuda/warpgroups.cuh"

namespace numkiln::tiled {

inline constexpr int kPlanes = sizeof(T) == 2 ? 1 : kSplitPlanes;
inline constexpr HopperLayout kLayout = tile_layout(kPlanes);
inline constexpr int kRowBytes = kTile * 2;
inline constexpr int kPlaneBytes = kRowGroup * kRowBytes;
inline constexpr int kGroupBytes = kPlanes * kPlaneBytes;
inline constexpr int kTileBytes = kTile / kRowGroup * kGroupBytes;
inline constexpr int kStageBytes = kLayout.stage_bytes;

/// The note is the products of the step.
using StepPipeline = Pipeline<kLayout.stages>;

/// A tile that no product uses lies outside the array, and so arrives as zeros without traffic.
__forceinline__ Coordinates locate(const Tiles& tiles, const Block& block, int tile, bool is_used) {
  if (!is_used) return {0, 0, -1};
  if (kPlanes > 1 || tiles.is_packed) return {0, 0, block.place_of(tile)};
  return {block.column * kBlock + tile % kFan * kTile, block.row * kBlock + tile / kFan * kTile, 0};
}

/// By one warp. Its lanes look up 32 steps at a time, and take turns.
__forceinline__ void fetch_steps(const HopperMultiplication& maps, const Output& output,
                                 unsigned stages, StepPipeline& pipeline) {
  const Multiplication& work = maps.work;
  StepPipeline::Turn turn;
  for (int first = 0; first < output.step_count; first += kWarpSize) {
    const Step step =
        work.steps[output.first_step + min(first + lane_index(), output.step_count - 1)];
    const Block a = work.a.index.blocks[step.a_block];
    const Block b = work.b.index.blocks[step.b_block];
    Coordinates a_at[kFan];
    Coordinates b_at[kFan];
#pragma unroll
    for (int line = 0; line < kFan; ++line) {
      a_at[line] = locate(work.a.tiles, a, step.a_tile(line), step.products & row_mask(line));
      b_at[line] = locate(work.b.tiles, b, step.b_tile(line), step.products & column_mask(line));
    }
#pragma unroll 1
    for (int lane = 0; lane < min(kWarpSize, output.step_count - first); ++lane) {
      if (lane == lane_index()) {
        const unsigned to = stages + turn.stage * kStageBytes;
        Barrier& filled = pipeline.fill(turn, step.products, kStageBytes);
#pragma unroll
        for (int line = 0; line < kFan; ++line) {
          copy_box(to + line * kTileBytes, maps.a_map, a_at[line], filled);
          copy_box(to + (kFan + line) * kTileBytes, maps.b_map, b_at[line], filled);
        }
      }
      __syncwarp();
      turn.advance();
    }
  }
}

/// Starts the product of two planes of the operands of a step.
__forceinline__ void start_planes(WarpgroupSums& sums, UInt64 a, int a_plane, UInt64 b, int b_plane,
                                  bool adds) {
#pragma unroll
  for (int depth = 0; depth < kTile; depth += kDepthOfProduct) {
    start_product<kPlanes == 1>(sums, a + (a_plane * kPlaneBytes + depth * 2) / 16,
                                b + (b_plane * kPlaneBytes + depth / kRowGroup * kGroupBytes) / 16,
                                adds || depth > 0);
  }
}

struct HalfSums {
  WarpgroupSums sums = {};

  __forceinline__ void add_step(UInt64 a, UInt64 b, Totals<64>&) {
    pin(sums);
    open_products();
    start_planes(sums, a, 0, b, 0, true);
    commit_products();
    await_products<0>();
    pin(sums);
  }
  __forceinline__ void finish(const Totals<64>&) {}
};

/// Tensor cores round their sums towards zero. So the leading planes are summed there for one step
/// only, and then added with proper rounding. The five products that are 2^8 and 2^16 times smaller
/// may stay longer. The other three lie below the rounding of float32.
struct SplitSums {
  static constexpr int kStepsOfSmallSums = 16;
  static constexpr int kStepsOfSums = 64;

  WarpgroupSums sums = {};
  WarpgroupSums small = {};
  WarpgroupSums leading = {};
  int steps = 0;

  __forceinline__ void add_step(UInt64 a, UInt64 b, Totals<64>& totals) {
    pin(leading);
    pin(small);
    open_products();
    start_planes(leading, a, 0, b, 0, false);
    commit_products();
    start_planes(small, a, 2, b, 0, steps % kStepsOfSmallSums > 0);
    start_planes(small, a, 0, b, 2, true);
    start_planes(small, a, 1, b, 1, true);
    start_planes(small, a, 1, b, 0, true);
    start_planes(small, a, 0, b, 1, true);
    commit_products();
    await_products<1>();
    pin(leading);
    add(leading);
    pin(sums);
    await_products<0>();
    pin(small);
    if (++steps % kStepsOfSmallSums == 0) add(small);
    if (steps % kStepsOfSums == 0) totals.absorb(sums, steps == kStepsOfSums);
  }
  __forceinline__ void finish(const Totals<64>& totals) {
    if (steps % kStepsOfSmallSums > 0) add(small);
    if (steps >= kStepsOfSums) totals.add_to(sums);
  }
  __forceinline__ void add(const WarpgroupSums& part) {
#pragma unroll
    for (int at = 0; at < 64; ++at) sums[at] += part[at];
  }
};

/// The four lanes of a quad hold a row of a tile, two columns of every eight each. They trade
/// those for eight neighbouring columns, so that each stores 16 bytes of float16.
__forceinline__ void gather_columns(unsigned (&pairs)[4]) {
#pragma unroll
  for (int distance = 1; distance <= 2; distance *= 2) {
    const bool is_upper = (lane_index() & distance) != 0;
#pragma unroll
    for (int at = 0; at < 4; ++at) {
      if ((at & distance) != 0) continue;
      const unsigned sent = is_upper ? pairs[at] : pairs[at + distance];
      const unsigned taken = __shfl_xor_sync(kWholeWarp, sent, distance);
      pairs[at] = is_upper ? taken : pairs[at];
      pairs[at + distance] = is_upper ? pairs[at + distance] : taken;
    }
  }
}

template <bool IsPlain>
__forceinline__ void store_sums(const Tiles& c, const Output& output, const WarpgroupSums& sums) {
  const int in_quad = lane_index() % 4;
#pragma unroll
  for (int column = 0; column < kFan; ++column) {
    const int tile = warp_index() / 2 * kFan + column;

    // A tile for which no product passed is zero, whatever was computed beside the others.
    const bool is_kept = has_tile(output.tiles, tile);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int row = warp_index() % 2 * 16 + half * 8 + lane_index() / 4;
      Chunk<T, 2> pairs[4];
#pragma unroll
      for (int at = 0; at < 8; ++at) {
        const float sum = sums[column * 16 + at / 2 * 4 + half * 2 + at % 2];
        pairs[at / 2].values[at % 2] = narrow(is_kept ? sum : 0);
      }
      if constexpr (sizeof(T) == 2) {
        unsigned words[4];
        memcpy(words, pairs, sizeof words);
        gather_columns(words);
        Chunk<T, 16 / sizeof(T)> run;
        memcpy(&run, words, sizeof run);
        store_in_tile<IsPlain>(c, output, tile, row, in_quad * 8, run);
      } else {
#pragma unroll
        for (int at = 0; at < 4; ++at)
          store_in_tile<IsPlain>(c, output, tile, row, at * 8 + in_quad * 2, pairs[at]);
      }
    }
  }
}

template <class Sums>
__forceinline__ void multiply_steps(const Tiles& c, const Output& output, unsigned stages,
                                    StepPipeline& pipeline) {
  const int part = warpgroup_index();
  const unsigned own_rows = row_mask(2 * part) | row_mask(2 * part + 1);
  const UInt64 a =
      describe_operand(stages + part * 2 * kTileBytes, kRowBytes, kGroupBytes, kTileBytes);
  const UInt64 b = describe_operand(stages + kFan * kTileBytes, kRowBytes, kGroupBytes, kTileBytes);
  Sums sums;
  Totals<64> totals;
  StepPipeline::Turn turn;
#pragma unroll 1
  for (int step = 0; step < output.step_count; ++step) {
    if ((pipeline.take(turn) & own_rows) != 0) {
      sums.add_step(a + turn.stage * (kStageBytes / 16), b + turn.stage * (kStageBytes / 16),
                    totals);
    }
    pipeline.release(turn);
  }
  sums.finish(totals);
  if (is_plain<16 / sizeof(T)>(c, output)) return store_sums<true>(c, output, sums.sums);
  store_sums<false>(c, output, sums.sums);
}

}  // namespace numkiln::tiled

extern "C" __global__ void __launch_bounds__(numkiln::tiled::kLayout.threads,
                                             constants::kSize == 2 ? 2 : 1)
    multiply_by_warpgroups(const __grid_constant__ numkiln::tiled::HopperMultiplication maps) {
  using namespace numkiln::tiled;
  __shared__ StepPipeline pipeline;
  const Output output = maps.work.outputs[blockIdx.x];
  if (output.step_count == 0) return write_zeros(maps.work.c, output);
  const unsigned stages = pipeline.initialise();
  if (threadIdx.x >= kThreads) {
    if constexpr (kPlanes > 1) yield_registers<kCopyingRegisters>();
    if (warp_index() == kWarps) fetch_steps(maps, output, stages, pipeline);
  } else if constexpr (kPlanes > 1) {
    claim_registers<kSummingRegisters>();
    multiply_steps<SplitSums>(maps.work.c, output, stages, pipeline);
  } else {
    multiply_steps<HalfSums>(maps.work.c, output, stages, pipeline);
  }
}
