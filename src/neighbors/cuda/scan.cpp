// A scan on a GPU, without a wait.
//
// One pass over all pairs leaves each query the minimum of each group of points, and a second
// measures the few groups that can hold its neighbours. The first pass is the filter where it can
// be. The queries that defeat the filter go through both passes again, with their true keys.

#include <algorithm>

#include "core/arithmetic.hpp"
#include "neighbors/cuda/answering.hpp"
#include "neighbors/cuda/kernels.hpp"
#include "neighbors/filters.hpp"

namespace numkiln::neighbors {
namespace {

/// With fewer, rounding the points takes longer than the filter saves.
constexpr double kLeastFilteredQueries = 48;
constexpr double kLeastFilteredWork = 3e8;

/// Rounds the slots of `task.to`, into arrays that `halves` keeps.
HalfRows round_rows(cuda::Context& context, const Space& space, Rounding task, Halves& halves) {
  const Int64 rows = task.to.slots << task.to.shift;
  halves.coordinates = context.allocate(
      DType::kFloat16, {rows, slab_count(space.dimension), slab_width(space.dimension)});
  halves.half_norms = context.allocate(DType::kFloat32, {rows, 2});
  task.to.coordinates = halves.coordinates.mutable_data();
  task.to.half_norms = halves.half_norms.mutable_data<float>();
  context.launch(round_rows_kernel(space), grid_of_warps(rows / kLeaf), task);
  return task.to;
}

/// The queries from `request.first` up to `request.end`.
class Part {
 public:
  Part(cuda::Context& context, const PointSet& points, const Search& search)
      : context_(context),
        points_(points),
        search_(search),
        answers_(context, points, search.request) {
    step_.answering = answers_.answering;
    step_.rows = points.rows.data();
  }

  void scan_whole_clouds() { search_groups(Minima::kNone); }

  void scan_by_minima(const ScanPlan& plan, const std::optional<Halves>& halves) {
    const Request& request = search_.request;
    const Int64 queries = request.end - request.first;
    const Int64 bytes = std::max(plan.filter.bytes_per_query, plan.keys.bytes_per_query);
    const Array minima = context_.allocate(DType::kUInt8, {queries, bytes});
    step_.minima = minima.mutable_data();
    step_.second_offset = queries * plan.filter.row_length;
    step_.first_block = search_.runs.slot_of_row(request.first, kQueryBlockShift);
    blocks_ = search_.runs.slot_of_row(request.end - 1, kQueryBlockShift) + 1 - step_.first_block;

    Array deferred;
    if (halves) {
      deferred = context_.allocate(DType::kUInt8, {queries});
      step_.deferred = deferred.mutable_data<unsigned char>();
      filter(plan.filter, *halves);
    }
    if (plan.keys.minima == Minima::kNone) return;
    // The deferred queries of a block likely fit in one warp.
    const Int64 likely = step_.deferred != nullptr ? device::kWarpSize : search_.largest_run;
    run(plan.keys, least_keys_kernel(points_.space, likely, request.queries));
  }

 private:
  void filter(const Pass& pass, const Halves& halves) {
    const Request& request = search_.request;
    const HalfRows blocks{nullptr, nullptr, step_.first_block, blocks_, kQueryBlockShift};
    Halves queries;
    step_.queries = round_rows(
        context_, points_.space,
        {request.queries, request.runs, halves.frame.mutable_data(), -1, blocks}, queries);
    step_.points.coordinates = halves.coordinates.mutable_data();
    step_.points.half_norms = halves.half_norms.mutable_data<float>();
    step_.frame = halves.frame.data();
    step_.margin = margin_in_half_precision(
        points_.space, pass.minima == Minima::kTwoScores ? pass.group_shift : 0);
    run(pass, least_scores_kernel(points_.space, search_.largest_run, pass.minima));
  }

  void run(const Pass& pass, const MinimaKernel& chosen) {
    const Int64 queries_in_block = std::min(search_.largest_run, Int64{1} << kQueryBlockShift);
    step_.row_length = pass.row_length;
    step_.group_shift = pass.group_shift;
    step_.tiles_in_block = static_cast<int>(ceil_div(queries_in_block, chosen.tile_queries));
    step_.tiles = blocks_ * step_.tiles_in_block;
    step_.groups_per_span = groups_per_span(pass.row_length, step_.tiles, context_.properties());
    step_.spans = ceil_div(pass.row_length, step_.groups_per_span);
    context_.launch(chosen.kernel, grid_of_warps(step_.tiles * step_.spans), step_);
    search_groups(pass.minima);
  }

  void search_groups(Minima minima) {
    context_.launch(search_groups_kernel(points_.space, answers_.plan.list, minima, step_.rows),
                    answers_.plan.grid, step_);
  }

  cuda::Context& context_;
  const PointSet& points_;
  const Search& search_;
  PlannedAnswers answers_;
  ScanStep step_{};
  /// The blocks of queries that the part touches.
  Int64 blocks_ = 0;
};

}  // namespace

std::optional<Halves> prepare_scan(cuda::Context& context, const PointSet& points, double queries) {
  const Space& space = points.space;
  if (!can_filter(space) || queries < kLeastFilteredQueries ||
      queries * static_cast<double>(points.rows.size()) < kLeastFilteredWork ||
      is_small_cloud(points)) {
    return std::nullopt;
  }
  Halves halves;
  halves.frame = context.allocate(space.dtype, {space.dimension + 1});
  const Rounding task{points.rows.data(),
                      points.clouds,
                      halves.frame.mutable_data(),
                      1,
                      {nullptr, nullptr, 0, points.slots(kLeafShift), kLeafShift}};
  context.launch(find_frame_kernel(space),
                 {1, std::min(space.dimension * device::kWarpSize, kChunk)}, task);
  round_rows(context, space, task, halves);
  return halves;
}

void scan(cuda::Context& context, const PointSet& points, const std::optional<Halves>& halves,
          const Search& search) {
  const ScanPlan plan = plan_scan(points, search, halves.has_value());
  if (plan.filter.minima == Minima::kNone && plan.keys.minima == Minima::kNone) {
    return Part(context, points, search).scan_whole_clouds();
  }
  Search part = search;
  for (Request& request = part.request; request.first < search.request.end;
       request.first = request.end) {
    request.end = std::min(request.first + plan.queries_per_part, search.request.end);
    Part(context, points, part).scan_by_minima(plan, halves);
  }
}

}  // namespace numkiln::neighbors
