#pragma once

// Tallies 32 thresholds in one pass. Each lane adds the norm products of its output tile to a
// histogram of its own in shared memory. A lane then takes an edge, and squares the running sums.
//
// Outputs are dealt to the warps in turn, so the sums have the same order in every run.

#include "spamm/cuda/pairs.cuh"

namespace numkiln::tiled {

static_assert(kEdges == kWarpSize);

/// What a warp has found so far, with a lane for each edge.
struct LaneTally {
  double squares = 0;
  Int64 kept = 0;
  double unopened_squares = 0;
};

/// `sums` and `counts` are zero before and after.
__forceinline__ void survey_output(const Surveying& work, Output& output,
                                   double (&sums)[kEdges][kSurveyRow], unsigned* counts,
                                   LaneTally& tally) {
  const Bracket& bracket = work.bracket;
  const double low = __longlong_as_double(bracket.low_bits);
  const double top = __longlong_as_double(bracket.top_bits);
  double below = 0;
  unsigned kept = 0;
  int steps = 0;
  double unopened = 0;
  const auto add_below = [&](const OpenPair& pair) {
    below += (pair.products[0] + pair.products[1]) + (pair.products[2] + pair.products[3]);
  };
  const auto sort_into_edges = [&](const OpenPair& pair) {
    const unsigned kept_before = kept;
#pragma unroll
    for (int depth = 0; depth < kFan; ++depth) {
      const double product = pair.products[depth];
      const bool is_present = has_tile(pair.present, depth);
      const bool passes = is_present && !(product < low);
      if (is_present && !passes) below += product;
      kept += passes;
      if (passes && product < top) {
        const int edge = bracket.edge_above(__double_as_longlong(product));
        sums[edge][lane_index()] += product;
        atomicAdd(counts + edge, 1);
      }
    }
    const unsigned passing = __ballot_sync(kWholeWarp, kept != kept_before);
    steps += kFan * ((passing >> kTilesInBlock != 0) + (passing << kTilesInBlock != 0));
  };
  for_each_batch(work.planning, output, [&](const BlockPair& pair) {
    const bool opens = !(pair.most < bracket.cutoff);
    const bool is_below = pair.most < low && pair.is_plain;
    if (!opens) unopened += pair.most;
    for_each_opened<4>(work.planning, pair, opens && is_below, add_below);
    for_each_opened<2>(work.planning, pair, opens && !is_below, sort_into_edges);
  });
  if (lane_index() == 0) {
    if (work.steps == nullptr) {
      output.first_step = (&output - work.planning.outputs) * work.most_steps_of_output();
    } else {
      output.first_step = steps > 0 ? atomicAdd(work.steps, steps) : 0;
    }
    output.step_count = steps;
  }
  tally.unopened_squares += bracket.square(sum_over_lanes(unopened));
  tally.kept += sum_over_lanes(kept);
  __syncwarp();

  unsigned skipped = counts[lane_index()];
  if (__all_sync(kWholeWarp, skipped == 0)) {
    below += __shfl_xor_sync(kWholeWarp, below, kTilesInBlock);
    tally.squares += sum_over_lanes<kTilesInBlock>(bracket.square(below));
    return;
  }
  counts[lane_index()] = 0;
#pragma unroll
  for (int distance = 1; distance < kWarpSize; distance *= 2) {
    const unsigned earlier = __shfl_up_sync(kWholeWarp, skipped, distance);
    if (lane_index() >= distance) skipped += earlier;
  }
  tally.kept -= skipped;
#pragma unroll 8
  for (int edge = 0; edge < kEdges; ++edge) {
    sums[edge][lane_index()] = below += sums[edge][lane_index()];
  }
  __syncwarp();
  double(&row)[kSurveyRow] = sums[lane_index()];
#pragma unroll 4
  for (int tile = 0; tile < kTilesInBlock; ++tile) {
    tally.squares += bracket.square(row[tile] + row[kTilesInBlock + tile]);
    row[tile] = row[kTilesInBlock + tile] = 0;
  }
  __syncwarp();
}

/// Adds the tallies of the block's warps, in their order.
template <int Warps>
__forceinline__ void add_up_warps(const LaneTally& own, Tally& total) {
  __shared__ double squares[Warps][kEdges];
  __shared__ Int64 kept[Warps][kEdges];
  __shared__ double unopened[Warps];
  const int warp = threadIdx.x / kWarpSize;
  squares[warp][lane_index()] = own.squares;
  kept[warp][lane_index()] = own.kept;
  if (lane_index() == 0) unopened[warp] = own.unopened_squares;
  __syncthreads();
  if (warp > 0) return;
  LaneTally sum;
  for (int other = 0; other < Warps; ++other) {
    sum.squares += squares[other][lane_index()];
    sum.kept += kept[other][lane_index()];
    sum.unopened_squares += unopened[other];
  }
  total.squares[lane_index()] = sum.squares;
  total.kept[lane_index()] = sum.kept;
  if (lane_index() == 0) total.unopened_squares = sum.unopened_squares;
}

}  // namespace numkiln::tiled

extern "C" __global__ void __launch_bounds__(numkiln::tiled::kSurveyThreads)
    survey(const __grid_constant__ numkiln::tiled::Surveying work) {
  using namespace numkiln::tiled;
  __shared__ double sums[kSurveyWarps][kEdges][kSurveyRow];
  __shared__ unsigned counts[kSurveyWarps][kEdges];
  const int warp = threadIdx.x / kWarpSize;
  for (int edge = 0; edge < kEdges; ++edge) sums[warp][edge][lane_index()] = 0;
  counts[warp][lane_index()] = 0;
  __syncwarp();
  LaneTally tally;
  for (Int64 at = blockIdx.x * kSurveyWarps + warp; at < work.planning.output_count;
       at += gridDim.x * kSurveyWarps) {
    survey_output(work, work.planning.output(at), sums[warp], counts[warp], tally);
  }
  add_up_warps<kSurveyWarps>(tally, work.tallies[blockIdx.x]);
}

extern "C" __global__ void __launch_bounds__(numkiln::tiled::kTotallingThreads)
    total_tallies(const __grid_constant__ numkiln::tiled::Surveying work) {
  using namespace numkiln::tiled;
  constexpr int kAllWarps = kTotallingThreads / kWarpSize;
  LaneTally sum;
#pragma unroll 8
  for (int at = threadIdx.x / kWarpSize; at < work.tally_count; at += kAllWarps) {
    sum.squares += work.tallies[at].squares[lane_index()];
    sum.kept += work.tallies[at].kept[lane_index()];
    sum.unopened_squares += work.tallies[at].unopened_squares;
  }
  add_up_warps<kAllWarps>(sum, *work.total);
  if (threadIdx.x == 0) work.total->steps = *work.steps;
}
