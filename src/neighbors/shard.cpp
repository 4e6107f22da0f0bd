#include "neighbors/shard.hpp"

#include "neighbors/arguments.hpp"

namespace numkiln::neighbors {

Shard::Shard(std::string_view function, Device device, const Space& space, const Array& rows,
             Partition clouds, const KnnOptions& options, Int64 queries)
    : clouds_(std::move(clouds)) {
  const Execution silent;
  const runtime::Errand errand(function, silent, Device::cpu(), device);
  const Workload work = workload_of(space, clouds_, static_cast<double>(queries), options.k);
  searcher_ =
      std::make_unique<Searcher>(errand, space, errand.bring(rows, space.dtype), clouds_,
                                 choose_method(work, options.method, device.kind()), work.queries);
  if (options.method == NeighborMethod::kAuto) searcher_->try_tree(errand, nullptr, work);
  errand.worker().wait();
}

Neighbors find_keys(runtime::Errand& errand, const Searcher& searcher, const Queries* queries,
                    const KnnOptions& options, bool has_spare, const Bounds* bounds) {
  // The errand waits for its work, so it need not adopt the searcher.
  const Int64 k = std::min(options.k, searcher.largest_cloud()) + (has_spare ? 1 : 0);
  return searcher.nearest(errand, queries, {k, options.max_distance, true, nullptr, bounds});
}

}  // namespace numkiln::neighbors
