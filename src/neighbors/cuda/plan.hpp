#pragma once

// How the work on a GPU is cut up. These are pure functions.

#include <vector>

#include "neighbors/backends.hpp"
#include "neighbors/cuda/arguments.hpp"
#include "runtime/cuda/context.hpp"

namespace numkiln::neighbors {

/// For a kernel that gives each query of a part to a warp.
struct AnswerPlan {
  ListKind list;
  cuda::Grid grid;
  Int64 queries_per_warp;
  Int64 list_capacity;
  /// Of all lists in global memory.
  Int64 list_bytes;
};
AnswerPlan plan_answers(const PointSet& points, const Request& request,
                        const cuda::Properties& gpu);

/// Of a tree whose largest cloud has so many points.
int tree_levels(Int64 points);

/// For each sort above the chunks, the shift of its segments, from the largest down.
std::vector<int> sort_shifts(Int64 points);

/// Whether a warp measures a whole cloud faster than minima can be found.
bool is_small_cloud(const PointSet& points);

/// One pass over all pairs.
struct Pass {
  Minima minima = Minima::kNone;
  int group_shift = 0;
  Int64 row_length = 0;
  /// Of all that the pass keeps for one query.
  Int64 bytes_per_query = 0;
};

struct ScanPlan {
  /// Either may be left out. With neither, each query measures its whole cloud.
  Pass filter;
  Pass keys;
  /// Bounds the memory of the minima.
  Int64 queries_per_part;
};
ScanPlan plan_scan(const PointSet& points, const Search& search, bool has_halves);

/// A multiple of four that gives the GPU enough warps.
int groups_per_span(Int64 groups, Int64 tiles, const cuda::Properties& gpu);

}  // namespace numkiln::neighbors
