#pragma once

// The scores (margin.hpp) of a tile of queries with a few points, on the tensor cores.
//
// The operands are in the cores' own layout, and come straight from the cache. Up to 128
// dimensions, the queries stay in registers, and the next points are on their way while these are
// multiplied.

#include "neighbors/cuda/halves.cuh"

namespace numkiln::neighbors {

inline constexpr int kTileQueries = constants::kTileQueries;
inline constexpr bool kHoldsQueries = constants::kHoldsQueries != 0;
inline constexpr int kQueryFragments = kTileQueries / kRowsInFragment;
/// The points of one step.
inline constexpr int kStepPoints = constants::kStepPoints;
inline constexpr int kPointFragments = kStepPoints / kRowsInFragment;

/// The scores of one fragment of points. For each fragment of queries, a lane has those of its
/// quad's query with two neighbouring points.
using Scores = float[kQueryFragments][2];

/// Adds the products of 16 queries and 8 points over one slab.
__forceinline__ void multiply(float (&upper_sums)[2], float (&lower_sums)[2], const Fragment& upper,
                              const Fragment& lower, const Fragment& points) {
#pragma unroll
  for (int at = 0; at < kHalvesInLane / 2; at += __CUDA_ARCH__ >= 800 ? 2 : 1) {
    if constexpr (__CUDA_ARCH__ >= 800) {
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
          "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+f"(upper_sums[0]), "+f"(upper_sums[1]), "+f"(lower_sums[0]), "+f"(lower_sums[1])
          : "r"(upper.pairs[at]), "r"(lower.pairs[at]), "r"(upper.pairs[at | 1]),
            "r"(lower.pairs[at | 1]), "r"(points.pairs[at]), "r"(points.pairs[at | 1]));
    } else {
      asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
          "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+f"(upper_sums[0]), "+f"(upper_sums[1]), "+f"(lower_sums[0]), "+f"(lower_sums[1])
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

/// Some fragments of rows: in registers if `Held`, and else loaded when asked for.
template <int Count, bool Held>
class Operand {
 public:
  explicit __forceinline__ Operand(const Fragment* fragments) : fragments_(fragments) {
#pragma unroll
    for (int slab = 0; slab < (Held ? kSlabs : 0); ++slab) {
#pragma unroll
      for (int at = 0; at < Count; ++at) held_[slab][at] = load(fragments, at, slab);
    }
  }

  __forceinline__ Fragment operator()(int at, int slab) const {
    return Held ? held_[slab][at] : load(fragments_, at, slab);
  }

 private:
  const Fragment* fragments_;
  Fragment held_[Held ? kSlabs : 1][Count];
};

using QueryTile = Operand<kQueryFragments, kHoldsQueries>;

struct PointStep {
  __forceinline__ PointStep(const HalfRows& points, Int64 row)
      : fragments(fragments_of(points, row)) {
#pragma unroll
    for (int p = 0; p < kPointFragments; ++p) {
      half_norms[p] = __ldg(
          reinterpret_cast<const float4*>(points.half_norms + 2 * (row + p * kRowsInFragment)) +
          lane_index() % kQuad);
    }
  }

  Operand<kPointFragments, kHoldsQueries> fragments;
  float4 half_norms[kPointFragments];
};

/// Calls `take(p, scores)` for each fragment of the points.
template <class Take>
__forceinline__ void score(const QueryTile& queries, const PointStep& points, const Take& take) {
  // Queries that must be loaded serve all the points at once. Others need fewer registers.
  constexpr int kTogether = kHoldsQueries ? 1 : kPointFragments;
  constexpr int kUnrolledSlabs = kHoldsQueries ? kSlabs : 2;
#pragma unroll
  for (int first = 0; first < kPointFragments; first += kTogether) {
    Scores sums[kTogether];
#pragma unroll
    for (int p = 0; p < kTogether; ++p) {
#pragma unroll
      for (int q = 0; q < kQueryFragments; ++q) {
        const float4 norms = points.half_norms[first + p];
        sums[p][q][0] = q % 2 == 0 ? norms.x : norms.z;
        sums[p][q][1] = q % 2 == 0 ? norms.y : norms.w;
      }
    }
#pragma unroll kUnrolledSlabs
    for (int slab = 0; slab < kSlabs; ++slab) {
      Fragment loaded[kTogether];
#pragma unroll
      for (int p = 0; p < kTogether; ++p) loaded[p] = points.fragments(first + p, slab);
#pragma unroll
      for (int q = 0; q < kQueryFragments; q += 2) {
        const Fragment upper = queries(q, slab);
        const Fragment lower = queries(q + 1, slab);
#pragma unroll
        for (int p = 0; p < kTogether; ++p)
          multiply(sums[p][q], sums[p][q + 1], upper, lower, loaded[p]);
      }
    }
#pragma unroll
    for (int p = 0; p < kTogether; ++p) take(first + p, sums[p]);
  }
}

}  // namespace numkiln::neighbors
