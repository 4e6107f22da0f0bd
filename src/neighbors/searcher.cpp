#include "neighbors/searcher.hpp"

#include <algorithm>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/buffer.hpp"
#include "core/shapes.hpp"
#include "core/views.hpp"
#include "neighbors/costs.hpp"

namespace numkiln::neighbors {
namespace {

/// Between two reports of progress.
constexpr double kPartSeconds = 0.2;
/// Fewer queries than this would leave most cores idle.
constexpr Int64 kLeastPartQueries = 256;

template <class T>
Array send_table(const runtime::Errand& errand, const std::vector<T>& table, DType dtype) {
  return errand.bring_copy(Array::borrow(table.data(), {std::ssize(table)}), dtype);
}

/// A partition's ranges for the worker. `starts` keeps their table alive.
Ranges resident_ranges(const runtime::Errand& errand, const Partition& partition,
                       std::optional<Array>& starts) {
  Ranges ranges = partition.ranges();
  if (partition.is_numbered()) {
    starts = send_table(errand, partition.starts(), DType::kInt64);
    ranges.starts = starts->data<Int64>();
  }
  return ranges;
}

}  // namespace

Searcher::Searcher(const runtime::Errand& errand, const Space& space, const Array& rows,
                   const Partition& clouds, NeighborMethod method, double queries)
    : clouds_(clouds),
      box_(space.is_periodic() ? std::optional(send_table(errand, space.box, space.dtype))
                               : std::nullopt),
      points_{space, prepared(errand, space, rows), resident_ranges(errand, clouds, starts_),
              clouds.largest()} {
  if (rows.size() == 0) return;
  if (method == NeighborMethod::kTree) {
    tree_ = errand.run([&](auto& context) { return build_tree(context, points_, queries); });
  } else {
    halves_ = errand.run([&](auto& context) { return prepare_scan(context, points_, queries); });
  }
}

void Searcher::try_tree(const runtime::Errand& errand, const Array* queries, const Workload& work) {
  constexpr Int64 kProbes = 16;
  if (tree_ || !tree_is_worth_a_try(work, errand.worker().device().kind())) return;
  const Space& space = points_.space;
  const Array rows = queries != nullptr ? errand.bring(*queries, space.dtype) : points_.rows;
  const Int64 step = rows.size() / space.dimension / kProbes * space.dimension;
  const Array sample = detail::ArrayAccess::view(rows, {kProbes, space.dimension}, {step, 1}, 0);
  const Array probes = prepared(errand, space, errand.bring(sample, space.dtype));
  tree_ = errand.run([&](auto& context) {
    return neighbors::try_tree(context, points_, box_ ? box_->data() : nullptr, probes, work);
  });
}

void Searcher::adopt(runtime::Context& context) const {
  const auto adopt_all = [&](const auto&... arrays) { (context.adopt(arrays), ...); };
  adopt_all(points_.rows);
  if (box_) adopt_all(*box_);
  if (starts_) adopt_all(*starts_);
  if (tree_) adopt_all(tree_->coordinates, tree_->indices, tree_->boxes, tree_->least_indices);
  if (halves_) adopt_all(halves_->frame, halves_->coordinates, halves_->half_norms);
}

Neighbors Searcher::nearest(runtime::Errand& errand, const Queries* queries,
                            const Sought& sought) const {
  Pending pending = begin(errand, queries, sought.max_distance);
  Request& request = pending.search.request;
  pending.shape.push_back(sought.k);
  request.k = sought.k;
  if (sought.bounds != nullptr) {
    pending.bounds = errand.bring(sought.bounds->keys, points_.space.dtype);
    request.bounds = pending.bounds->data();
    pending.search.likely = sought.bounds->likely;
  }
  request.renumbering = sought.renumbering;
  if (sought.as_keys) request.finish = Finish::kNone;
  request.distances = errand.add_write_only_result(points_.space.dtype, pending.shape);
  request.indices = static_cast<Int64*>(errand.add_write_only_result(DType::kInt64, pending.shape));
  run(errand, pending.search, 0, 1);
  std::vector<Array> results = errand.finish();
  return {std::move(results[0]), std::move(results[1])};
}

/// Counts the neighbours, and then finds exactly so many for each query.
NeighborLists Searcher::within(runtime::Errand& errand, const Queries* queries, double radius,
                               Int64 limit) const {
  runtime::Context& worker = errand.worker();
  Pending pending = begin(errand, queries, radius);
  Request& request = pending.search.request;
  const Array offsets = errand.add_result(DType::kInt64, {request.end + 1});
  const Array longest = worker.allocate(DType::kInt64, {1});
  worker.zero(offsets);
  worker.zero(longest);
  request.k = std::min(limit, points_.largest_cloud);
  request.counts = offsets.mutable_data<Int64>() + 1;
  request.longest = longest.mutable_data<Int64>();
  run(errand, pending.search, 0, 0.5);

  errand.run([&](auto& context) { context.accumulate(offsets); });
  const Array fetched_total = worker.fetch(slice(offsets, 0, request.end, request.end + 1));
  const Array fetched_longest = worker.fetch(longest);
  worker.wait();
  const Shape total{*fetched_total.data<Int64>()};
  request.k = *fetched_longest.data<Int64>();
  request.counts = nullptr;
  request.offsets = offsets.data<Int64>();
  request.distances = errand.add_write_only_result(points_.space.dtype, total);
  request.indices = static_cast<Int64*>(errand.add_write_only_result(DType::kInt64, total));
  run(errand, pending.search, 0.5, 1);
  const std::vector<Array> results = errand.finish();
  return {results[0], results[1], results[2]};
}

Array Searcher::prepared(const runtime::Errand& errand, const Space& space,
                         const Array& rows) const {
  if (!space.prepares_rows() || rows.size() == 0) return rows;
  Array result = errand.worker().allocate(rows.dtype(), rows.shape());
  errand.run([&](auto& context) {
    prepare_rows(context, space, box_ ? box_->data() : nullptr, rows, result);
  });
  return result;
}

Searcher::Pending Searcher::begin(const runtime::Errand& errand, const Queries* queries,
                                  double radius) const {
  const Space& space = points_.space;
  const Partition& runs = queries != nullptr ? queries->runs : clouds_;
  const Shape& shape = (queries != nullptr ? queries->rows : points_.rows).shape();
  Pending pending;
  pending.search = {{}, runs.ranges(), runs.largest()};
  pending.shape = leading(shape, shape.size() - 1);
  Request& request = pending.search.request;
  request.clouds = points_.clouds;
  request.box = box_ ? box_->data() : nullptr;
  request.end = runs.ranges().rows();
  request.limit = space.largest_key_within(radius);
  request.finish = space.finish();
  request.global_indices = clouds_.is_numbered();
  if (queries == nullptr) {
    request.queries = tree_ ? nullptr : points_.rows.data();
    request.runs = points_.clouds;
    request.skips_self = true;
    return pending;
  }
  pending.rows = prepared(errand, space, errand.bring(queries->rows, space.dtype));
  request.queries = pending.rows->data();
  request.runs = resident_ranges(errand, runs, pending.starts);
  if (runs.is_numbered()) {
    pending.cloud_of_run = send_table(errand, clouds_.matches_of(runs), DType::kInt64);
    request.cloud_of_run = pending.cloud_of_run->data<Int64>();
  }
  return pending;
}

void Searcher::run(const runtime::Errand& errand, Search search, double from, double to) const {
  Request& request = search.request;
  const Int64 total = request.end;
  if (total == 0 || request.k == 0) return errand.report(to);
  Int64 step = total;
  const Workload work{points_.space, 1, static_cast<double>(points_.largest_cloud),
                      static_cast<double>(total),
                      static_cast<double>(std::min(request.k, points_.largest_cloud))};
  const auto seconds = [&] {
    return search_seconds(work, method(), errand.worker().device().kind());
  };
  const bool in_parts = errand.wants_parts(seconds);
  if (in_parts) {
    const double parts = seconds() / kPartSeconds;
    step = std::max(static_cast<Int64>(work.queries / std::max(parts, 1.0)), kLeastPartQueries);
  }
  for (; request.first < total; request.first = request.end) {
    request.end = std::min(request.first + step, total);
    errand.run([&](auto& context) {
      if (tree_) return search_tree(context, points_, *tree_, search);
      scan(context, points_, halves_, search);
    });
    const double done = static_cast<double>(request.end) / static_cast<double>(total);
    if (in_parts) errand.end_part(from + (to - from) * done);
  }
}

}  // namespace numkiln::neighbors
