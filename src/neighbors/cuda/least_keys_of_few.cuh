#pragma once

// `least_keys` for so few queries that most lanes would have none. A warp takes one query, and each
// lane a point.

#include "neighbors/cuda/pack.cuh"
#include "neighbors/cuda/tile_work.cuh"

extern "C" __global__ void __launch_bounds__(numkiln::neighbors::kSmallBlock)
    least_keys_of_few(const __grid_constant__ numkiln::neighbors::ScanStep step) {
  using namespace numkiln::neighbors;
  const Request& request = step.answering.request;
  const TileWork<1> work(step, true);
  const Int64 number = work.first_query + work.offset;
  if (work.is_empty() || number < request.first) return;

  const Query query(static_cast<const T*>(request.queries) + number * kDimension, 1);
  const T* const cloud =
      static_cast<const T*>(step.rows) + work.assignment.first_point * kDimension;
  for (unsigned group = work.first_group; group < work.end_group; ++group) {
    const unsigned end =
        min((group + 1) << step.group_shift, static_cast<unsigned>(work.assignment.points));
    T least = infinity();
    for (unsigned index = (group << step.group_shift) + lane_index(); index < end;
         index += kWarpSize) {
      least = fmin(least, key_of_row(request, query, cloud + Int64{index} * kDimension));
    }
    least = warp_min(least);
    if (lane_index() == 0)
      static_cast<T*>(step.minima)[(number - request.first) * step.row_length + group] = least;
  }
}
