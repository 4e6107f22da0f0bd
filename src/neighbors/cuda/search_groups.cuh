#pragma once

// The end of a scan, a query to a warp. The warp measures the most promising groups of points, a
// point to a lane, until the minima rule out the rest. Without minima, it measures the whole cloud.

#include "neighbors/cuda/groups.cuh"

extern "C" __global__ void __launch_bounds__(numkiln::neighbors::kSmallBlock)
    search_groups(const __grid_constant__ numkiln::neighbors::ScanStep step) {
  using namespace numkiln::neighbors;
  const Request& request = step.answering.request;
  for_each_query(step.answering, [&](Int64 run, Int64 number) {
    if (!kFilters && step.deferred != nullptr && step.deferred[number - request.first] == 0) return;
    const Assignment assignment = request.assignment(run, number);
    const Query query(static_cast<const T*>(request.queries) + number * kDimension, 1);
    List list(step.answering, number, assignment.wanted);
    const Measure measure{
        request,
        static_cast<const T*>(step.rows) + assignment.first_point * kDimension,
        static_cast<unsigned>(assignment.points),
        query,
        request.skips_self ? static_cast<unsigned>(number - assignment.first_point) : kNobody,
        list};
    bool done = true;
    if (assignment.wanted > 0 && query.is_valid()) {
      if constexpr (kMinima == Minima::kNone) {
        measure.offer_range(0, measure.points);
      } else if constexpr (kList == ListKind::kCountOnly) {
        Groups(step, run, number, measure).measure_all_passing();
      } else if constexpr (kMinima == Minima::kTwoScores) {
        done = Groups(step, run, number, measure).measure_best_points(assignment.wanted);
      } else {
        done = Groups(step, run, number, measure).measure_best_groups(assignment.wanted);
      }
    }
    if (kFilters && lane_index() == 0) step.deferred[number - request.first] = done ? 0 : 1;
    if (done) list.deliver(request, assignment, number);
  });
}
