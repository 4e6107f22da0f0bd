#pragma once

// Which queries and points a warp of `least_keys` or `least_scores` takes.

#include "neighbors/cuda/numbers.cuh"

namespace numkiln::neighbors {

/// A block of 128 queries is cut into tiles of `TileQueries`.
template <int TileQueries>
struct TileWork {
  /// `share_points`: the warps of a block take the same points, and else the same queries.
  __forceinline__ TileWork(const ScanStep& step, bool share_points) {
    const Request& request = step.answering.request;
    const Int64 warp = warp_number();
    if (warp >= step.tiles * step.spans) return;
    const Int64 tile = share_points ? warp % step.tiles : warp / step.spans;
    const Int64 span = share_points ? warp / step.tiles : warp % step.spans;
    block = tile / step.tiles_in_block;
    offset = static_cast<int>(tile % step.tiles_in_block) * TileQueries;

    const Int64 run = request.runs.range_of_slot(step.first_block + block, kQueryBlockShift);
    first_query = request.runs.start(run) +
                  ((step.first_block + block - request.runs.first_slot(run, kQueryBlockShift))
                   << kQueryBlockShift);
    end_query = min(request.runs.start(run + 1), request.end);
    if (first_query + offset >= end_query) return;
    assignment = request.assignment(run, first_query);
    const unsigned groups = (assignment.points + (1U << step.group_shift) - 1) >> step.group_shift;
    first_group = static_cast<unsigned>(span) * step.groups_per_span;
    end_group = min(first_group + step.groups_per_span, groups);
  }

  __forceinline__ bool is_empty() const { return first_group >= end_group; }

  /// Counted from the first of the part.
  Int64 block = 0;
  /// The tile's place in the block.
  int offset = 0;
  /// Those of the block. Some may come before the part.
  Int64 first_query = 0;
  Int64 end_query = 0;

  Assignment assignment{};
  unsigned first_group = 0;
  unsigned end_group = 0;
};

}  // namespace numkiln::neighbors
