#pragma once

// The filter: for each query, the least score in each group of points.
//
// A warp multiplies a tile of queries by a span of points, and keeps only running minima. It needs
// no threshold, so any number of warps can share a query. Where the products take long enough to
// hide it, the warp also keeps the second least score, and the place of the least in its last bits.

#include "neighbors/cuda/products.cuh"
#include "neighbors/cuda/tile_work.cuh"

namespace numkiln::neighbors {

inline constexpr bool kKeepsTwo = constants::kKeepsTwo != 0;

inline constexpr int kStepsAhead = 4;

struct Least {
  float first = infinity<float>();
  float second = infinity<float>();

  /// An infinite score with a place is NaN. That can only lower `second`, which is safe.
  __forceinline__ void take(float score, unsigned place, unsigned place_mask) {
    if constexpr (kKeepsTwo) {
      score = from_bits((__float_as_uint(score) & ~place_mask) | place);
      second = fminf(second, fmaxf(first, score));
    }
    first = fminf(first, score);
  }

  __forceinline__ void merge_across(int mask) {
    const float other = __shfl_xor_sync(kWholeWarp, first, mask);
    if constexpr (kKeepsTwo) {
      second = fminf(fminf(second, __shfl_xor_sync(kWholeWarp, second, mask)), fmaxf(first, other));
    }
    first = fminf(first, other);
  }
};

/// Asks for the points of a later step, which would otherwise come from memory while all warps
/// wait.
__forceinline__ void prefetch(const HalfRows& points, Int64 row) {
  constexpr int kBytes = kStepPoints * kSlabs * kQuad * sizeof(Fragment);
  const char* const first = reinterpret_cast<const char*>(fragments_of(points, row) - lane_index());
#pragma unroll
  for (int done = 0; done < kBytes; done += 128 * kWarpSize) {
    const int at = done + 128 * lane_index();
    const void* const line =
        at < kBytes ? first + at : static_cast<const void*>(points.half_norms + 2 * row);
    asm volatile("prefetch.global.L2 [%0];" : : "l"(line));
  }
}

}  // namespace numkiln::neighbors

extern "C" __global__ void __launch_bounds__(numkiln::neighbors::kSmallBlock, 2)
    least_scores(const __grid_constant__ numkiln::neighbors::ScanStep step) {
  using namespace numkiln::neighbors;
  const Request& request = step.answering.request;
  const TileWork<kTileQueries> work(step, kHoldsQueries);
  if (work.is_empty()) return;
  const QueryTile queries(
      fragments_of(step.queries, (work.block << kQueryBlockShift) + work.offset));
  const Int64 cloud = request.clouds.first_slot(work.assignment.cloud, kLeafShift) * kLeaf;
  const unsigned last_step = (work.assignment.points - 1) & -kStepPoints;
  const unsigned place_mask = (1U << step.group_shift) - 1;

  unsigned point = work.first_group << step.group_shift;
  PointStep next(step.points, cloud + point);
  // Each lane of a quad keeps one of four groups, so that they are written together.
  for (unsigned four = work.first_group; four < work.end_group; four += kQuad) {
    Least kept[kQueryFragments];
#pragma unroll 1
    for (int turn = 0; turn < kQuad; ++turn) {
      Least least[kQueryFragments];
      const unsigned end = min((four + turn + 1) << step.group_shift, last_step + 1);
#pragma unroll 1
      for (; point < end; point += kStepPoints) {
        const PointStep points = next;
        next = PointStep(step.points, cloud + min(point + kStepPoints, last_step));
        if (kHoldsQueries)
          prefetch(step.points, cloud + min(point + kStepsAhead * kStepPoints, last_step));
        score(queries, points, [&](int p, const Scores& scores) {
          const unsigned place =
              (point & place_mask) + p * kRowsInFragment + lane_index() % kQuad * 2;
#pragma unroll
          for (int q = 0; q < kQueryFragments; ++q) {
            least[q].take(scores[q][0], place, place_mask);
            least[q].take(scores[q][1], place + 1, place_mask);
          }
        });
      }
#pragma unroll
      for (int q = 0; q < kQueryFragments; ++q) {
        least[q].merge_across(1);
        least[q].merge_across(2);
        if (turn == lane_index() % kQuad) kept[q] = least[q];
      }
    }

    const Int64 query = work.first_query + work.offset + lane_index() / kQuad;
    float* minima = static_cast<float*>(step.minima) + (query - request.first) * step.row_length +
                    four + lane_index() % kQuad;
#pragma unroll
    for (int q = 0; q < kQueryFragments; ++q, minima += kRowsInFragment * step.row_length) {
      if (query + q * kRowsInFragment < request.first ||
          query + q * kRowsInFragment >= work.end_query)
        continue;
      minima[0] = kept[q].first;
      if constexpr (kKeepsTwo) minima[step.second_offset] = kept[q].second;
    }
  }
}
