#include "neighbors/arguments.hpp"
#include "neighbors/pieces.hpp"
#include "numkiln/neighbors.hpp"
#include "runtime/placement.hpp"

namespace numkiln {
namespace neighbors {
namespace {

constexpr std::string_view kName = "knn";

Neighbors build_and_search(const Array& points, const Partition& clouds, const Queries* queries,
                           DType dtype, const KnnOptions& options) {
  const Space space = check_options(kName, options, dtype, points.shape()[points.rank() - 1]);
  const Whole whole{space, points, clouds, queries, options};
  const Int64 query_count = whole.runs().ranges().rows();
  const Workload work = workload_of(space, clouds, static_cast<double>(query_count), options.k);
  const auto [device, crew] = runtime::choose_workers(
      kName, options.execution.device, points.device(),
      [&] { return prefers_gpu(work, options.method); }, [&] { return whole.bytes(); });
  if (!crew.empty())
    return search_in_pieces({kName, options.execution, crew}, whole, points.device());

  runtime::Errand errand(kName, options.execution, points.device(), device);
  const NeighborMethod method = choose_method(work, options.method, device.kind());
  const Array rows = errand.bring(points, dtype);
  if (method == NeighborMethod::kTree && queries != nullptr && points.rank() == 2 &&
      !options.batch) {
    const Queries brought{errand.bring(queries->rows, dtype), queries->runs};
    const std::optional<Subset> subset = errand.run(
        [&](auto& context) { return narrow(context, space, rows, brought.rows, options.k); });
    const Partition searched = subset ? Partition(1, std::ssize(subset->indices)) : clouds;
    return Searcher(errand, space, subset ? subset->rows : rows, searched, method, work.queries)
        .nearest(
            errand, &brought,
            {options.k, options.max_distance, false, subset ? subset->indices.data() : nullptr});
  }
  Searcher searcher(errand, space, rows, clouds, method, work.queries);
  if (options.method == NeighborMethod::kAuto)
    searcher.try_tree(errand, queries != nullptr ? &queries->rows : nullptr, work);
  return searcher.nearest(errand, queries, {options.k, options.max_distance});
}

}  // namespace
}  // namespace neighbors

Neighbors knn(const Array& points, const Array& queries, const KnnOptions& options) {
  using namespace neighbors;
  void* const stream = options.execution.stream;
  require_real(kName, "points", points);
  require_real(kName, "queries", queries);
  const DType dtype = as_inexact(promote(points.dtype(), queries.dtype()));
  runtime::require_one_device(kName, "points", points, "queries", queries);
  const Partition clouds = clouds_of(kName, points.shape(), options.batch, stream);
  const Queries paired =
      pair_with_clouds(kName, points.shape(), clouds, queries, options.query_batch, stream);
  return build_and_search(points, clouds, &paired, dtype, options);
}

Neighbors knn(const Array& points, const KnnOptions& options) {
  using namespace neighbors;
  require_real(kName, "points", points);
  require_no_query_batch(kName, options.query_batch);
  const Partition clouds =
      clouds_of(kName, points.shape(), options.batch, options.execution.stream);
  return build_and_search(points, clouds, nullptr, as_inexact(points.dtype()), options);
}

}  // namespace numkiln
