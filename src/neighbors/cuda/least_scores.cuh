#pragma once

// The filter: for each query, the least score (margin.hpp) in each group of points.
//
// A warp multiplies a tile of queries by one leaf of points after another on the tensor cores, and
// keeps only running minima. It needs no threshold, so any number of warps can share a query. The
// operands are in the cores' own layout, and come straight from the cache. Up to 128 dimensions,
// the queries stay in registers.

#include "neighbors/cuda/halves.cuh"
#include "neighbors/cuda/tile_work.cuh"

namespace numkiln::neighbors {

inline constexpr int kTileQueries = constants::kTileQueries;
inline constexpr bool kHoldsQueries = constants::kHoldsQueries != 0;
/// A product takes two fragments of queries and one of points.
inline constexpr int kQueryFragments = kTileQueries / kRowsInFragment;
/// The fragments of points whose sums are in registers together.
inline constexpr int kPointFragments = constants::kPointFragments;

/// Adds the products of 16 queries and 8 points over one slab. The sums of each lane are those of
/// its quad's query in `upper` with two points, then of that in `lower`.
__forceinline__ void multiply(float (&sums)[4], const Fragment& upper, const Fragment& lower,
                              const Fragment& points) {
#pragma unroll
  for (int at = 0; at < kHalvesInLane / 2; at += __CUDA_ARCH__ >= 800 ? 2 : 1) {
    if constexpr (__CUDA_ARCH__ >= 800) {
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
          "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
          : "r"(upper.pairs[at]), "r"(lower.pairs[at]), "r"(upper.pairs[at | 1]),
            "r"(lower.pairs[at | 1]), "r"(points.pairs[at]), "r"(points.pairs[at | 1]));
    } else {
      asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
          "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
          : "r"(upper.pairs[at]), "r"(lower.pairs[at]), "r"(points.pairs[at]));
    }
  }
}

__forceinline__ Fragment load(const Fragment* fragments, int eight_rows, int slab) {
  const Fragment* const address = fragments + (eight_rows * kSlabs + slab) * kWarpSize;
  Fragment fragment;
  if constexpr (kHalvesInLane == 4) {
    const uint2 words = __ldg(reinterpret_cast<const uint2*>(address));
    memcpy(&fragment, &words, sizeof fragment);
  } else {
    const uint4 words = __ldg(reinterpret_cast<const uint4*>(address));
    memcpy(&fragment, &words, sizeof fragment);
  }
  return fragment;
}

class QueryTile {
 public:
  explicit __forceinline__ QueryTile(const Fragment* fragments) : fragments_(fragments) {
    if (!kHoldsQueries) return;
#pragma unroll
    for (int slab = 0; slab < kHeldSlabs; ++slab) {
#pragma unroll
      for (int q = 0; q < kQueryFragments; ++q) held_[slab][q] = load(fragments, q, slab);
    }
  }

  /// Lowers `least`, one for each fragment of queries, to the scores of the points from `row` on.
  __forceinline__ void score(const HalfRows& points, Int64 row,
                             float (&least)[kQueryFragments]) const {
    const Fragment* const fragments = fragments_of(points, row);
    float sums[kPointFragments][kQueryFragments / 2][4];
#pragma unroll
    for (int p = 0; p < kPointFragments; ++p) {
      const float2 norms =
          __ldg(reinterpret_cast<const float2*>(points.half_norms + row + p * kRowsInFragment) +
                lane_index() % kQuad);
#pragma unroll
      for (auto& sum : sums[p]) {
        sum[0] = sum[2] = norms.x;
        sum[1] = sum[3] = norms.y;
      }
    }
    constexpr int kUnrolled = kHoldsQueries ? kSlabs : 2;
#pragma unroll kUnrolled
    for (int slab = 0; slab < kSlabs; ++slab) {
      Fragment loaded[kPointFragments];
#pragma unroll
      for (int p = 0; p < kPointFragments; ++p) loaded[p] = load(fragments, p, slab);
#pragma unroll
      for (int q = 0; q < kQueryFragments; q += 2) {
        const Fragment upper = fragment(q, slab);
        const Fragment lower = fragment(q + 1, slab);
#pragma unroll
        for (int p = 0; p < kPointFragments; ++p) multiply(sums[p][q / 2], upper, lower, loaded[p]);
      }
    }
#pragma unroll
    for (int p = 0; p < kPointFragments; ++p) {
#pragma unroll
      for (int q = 0; q < kQueryFragments; ++q) {
        least[q] = fminf(least[q], fminf(sums[p][q / 2][q % 2 * 2], sums[p][q / 2][q % 2 * 2 + 1]));
      }
    }
  }

 private:
  static constexpr int kHeldSlabs = kHoldsQueries ? kSlabs : 1;

  __forceinline__ Fragment fragment(int q, int slab) const {
    return kHoldsQueries ? held_[slab][q] : load(fragments_, q, slab);
  }

  const Fragment* fragments_;
  Fragment held_[kHeldSlabs][kQueryFragments];
};

}  // namespace numkiln::neighbors

extern "C" __global__ void __launch_bounds__(numkiln::neighbors::kSmallBlock,
                                             constants::kLeastBlocks)
    least_scores(const __grid_constant__ numkiln::neighbors::ScanStep step) {
  using namespace numkiln::neighbors;
  const Request& request = step.answering.request;
  const TileWork<kTileQueries> work(step, kHoldsQueries);
  if (work.is_empty()) return;
  const QueryTile queries(
      fragments_of(step.queries, (work.block << kQueryBlockShift) + work.offset));
  const Int64 first_row = request.clouds.first_slot(work.assignment.cloud, kLeafShift) * kLeaf;
  const Int64 own_query = work.first_query + work.offset + lane_index() / kQuad;

  // Each lane of a quad keeps one of four groups, so that they are written together.
  for (int four = work.first_group; four < work.end_group; four += kQuad) {
    float kept[kQueryFragments];
#pragma unroll 1
    for (int turn = 0; turn < kQuad; ++turn) {
      float least[kQueryFragments];
#pragma unroll
      for (float& score : least) score = infinity<float>();
      const int first_leaf = (four + turn) * work.leaves_in_group;
#pragma unroll 1
      for (int leaf = first_leaf; leaf < min(first_leaf + work.leaves_in_group, work.leaves);
           ++leaf) {
#pragma unroll
        for (int done = 0; done < kLeaf; done += kPointFragments * kRowsInFragment) {
          queries.score(step.points, first_row + Int64{leaf} * kLeaf + done, least);
        }
      }
#pragma unroll
      for (int q = 0; q < kQueryFragments; ++q) {
        least[q] = fminf(least[q], __shfl_xor_sync(kWholeWarp, least[q], 1));
        least[q] = fminf(least[q], __shfl_xor_sync(kWholeWarp, least[q], 2));
        if (turn == 0 || turn == lane_index() % kQuad) kept[q] = least[q];
      }
    }
#pragma unroll
    for (int q = 0; q < kQueryFragments; ++q) {
      const Int64 query = own_query + q * kRowsInFragment;
      if (query < request.first || query >= work.end_query) continue;
      static_cast<float*>(
          step.minima)[(query - request.first) * step.row_length + four + lane_index() % kQuad] =
          kept[q];
    }
  }
}
