#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "core/text.hpp"
#include "neighbors/arguments.hpp"
#include "neighbors/pieces.hpp"
#include "numkiln/error.hpp"
#include "numkiln/neighbors.hpp"
#include "runtime/placement.hpp"

namespace numkiln {

using namespace neighbors;

constexpr std::string_view kName = "NeighborIndex";

class NeighborIndex::State {
 public:
  State(const Array& points, const NeighborIndexOptions& options)
      : home_(points.device()),
        given_dtype_(points.dtype()),
        clouds_(clouds_of(kName, points.shape(), options.batch, options.execution.stream)),
        space_(make_space(kName, as_inexact(points.dtype()), points.shape()[points.rank() - 1],
                          options.metric, options.box)) {
    require_real(kName, "points", points);
    require_method(kName, options.method);
    const Workload work = expected_work();
    const Device device = runtime::choose_device(kName, options.execution.device, home_,
                                                 [&] { return prefers_gpu(work, options.method); });
    method_ = choose_method(work, options.method, device.kind());
    const runtime::Errand errand(kName, options.execution, home_, device);
    rows_ = errand.bring_copy(points, space_.dtype);
    searcher_ = build(errand, space_.dtype);
    if (options.method == NeighborMethod::kAuto) searcher_->try_tree(errand, nullptr, work);
    if (searcher_->method() == NeighborMethod::kTree) method_ = NeighborMethod::kTree;
    errand.report(1);
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { delete in_other_type_.load(); }

  [[nodiscard]] Device device() const { return rows_.device(); }
  [[nodiscard]] NeighborMethod method() const { return method_; }

  Neighbors query(const Array* queries, const QueryOptions& options) const {
    require_count("query", "k", options.k);
    require_distance("query", "max_distance", options.max_distance);
    return search("query", queries, options, [&](auto& searcher, auto& errand, auto* paired) {
      const KnnOptions same{
          .k = options.k, .max_distance = options.max_distance, .execution = options.execution};
      const Whole whole{searcher.space(), rows_, clouds_, paired, same, &searcher};
      const Device home = queries != nullptr ? queries->device() : home_;
      if (runtime::must_stream(home, device(), [&] { return whole.bytes(); }))
        return search_in_pieces({"query", options.execution, {device()}}, whole, home);
      return searcher.nearest(errand, paired, {options.k, options.max_distance});
    });
  }

  NeighborLists within(const Array* queries, const WithinOptions& options) const {
    const Int64 limit = options.limit.value_or(std::numeric_limits<Int64>::max());
    require_count("within", "limit", limit);
    require_distance("within", "radius", options.radius);
    return search("within", queries, options, [&](auto& searcher, auto& errand, auto* paired) {
      return searcher.within(errand, paired, options.radius, limit);
    });
  }

 private:
  /// An index is made for many queries.
  [[nodiscard]] Workload expected_work() const {
    constexpr double kQueriesPerPoint = 4;
    constexpr Int64 kNeighbors = 8;
    const auto points = static_cast<double>(clouds_.ranges().rows());
    return workload_of(space_, clouds_, kQueriesPerPoint * points, kNeighbors);
  }

  /// It is complete on return, so that a search on any stream may use it.
  [[nodiscard]] std::unique_ptr<Searcher> build(const runtime::Errand& errand, DType dtype) const {
    Space space = space_;
    space.dtype = dtype;
    auto searcher = std::make_unique<Searcher>(errand, space, errand.bring(rows_, dtype), clouds_,
                                               method_, expected_work().queries);
    errand.worker().wait();
    return searcher;
  }

  /// The type of the work is that of `knn`. The first queries that change it have the points
  /// prepared again. Threads that race each do so, since a lock would not survive a fork.
  const Searcher& searcher_for(const runtime::Errand& errand, DType queries) const {
    const DType dtype = as_inexact(promote(given_dtype_, queries));
    if (dtype == space_.dtype) return *searcher_;
    const Searcher* existing = in_other_type_;
    if (existing != nullptr) return *existing;
    std::unique_ptr<Searcher> fresh = build(errand, dtype);
    return in_other_type_.compare_exchange_strong(existing, fresh.get()) ? *fresh.release()
                                                                         : *existing;
  }

  template <class Options, class Work>
  std::invoke_result_t<Work, const Searcher&, runtime::Errand&, const Queries*> search(
      std::string_view function, const Array* queries, const Options& options,
      const Work& work) const {
    const Execution& execution = options.execution;
    if (const Device asked = runtime::one_device(function, execution.device, device());
        asked != device()) {
      throw DeviceError(concat(function, ": the index stays on ", device(),
                               ", so it cannot run on ", asked, "; build another there"));
    }
    std::optional<Queries> paired;
    if (queries != nullptr) {
      require_real(function, "queries", *queries);
      paired = pair_with_clouds(function, rows_.shape(), clouds_, *queries, options.query_batch,
                                execution.stream);
    } else {
      require_no_query_batch(function, options.query_batch);
    }
    runtime::Errand errand(function, execution, paired ? queries->device() : home_, device());
    const Searcher& searcher = paired ? searcher_for(errand, queries->dtype()) : *searcher_;
    searcher.adopt(errand.worker());
    const Queries* const asked = paired ? &*paired : nullptr;
    return work(searcher, errand, asked);
  }

  /// Where the points came from.
  Device home_;
  DType given_dtype_;
  Partition clouds_;
  Space space_;
  NeighborMethod method_;
  /// As they came, but for type and layout.
  Array rows_;
  std::unique_ptr<Searcher> searcher_;
  mutable std::atomic<const Searcher*> in_other_type_{nullptr};
};

NeighborIndex::NeighborIndex(const Array& points, const NeighborIndexOptions& options)
    : state_(std::make_shared<State>(points, options)) {}

Neighbors NeighborIndex::query(const Array& queries, const QueryOptions& options) const {
  return state_->query(&queries, options);
}

Neighbors NeighborIndex::query(const QueryOptions& options) const {
  return state_->query(nullptr, options);
}

NeighborLists NeighborIndex::within(const Array& queries, const WithinOptions& options) const {
  return state_->within(&queries, options);
}

NeighborLists NeighborIndex::within(const WithinOptions& options) const {
  return state_->within(nullptr, options);
}

Device NeighborIndex::device() const { return state_->device(); }

NeighborMethod NeighborIndex::method() const { return state_->method(); }

}  // namespace numkiln
