// Shares a scan among the threads: by queries if there are many, and else by points.

#include <algorithm>

#include "core/arithmetic.hpp"
#include "neighbors/backends.hpp"
#include "runtime/cpu/context.hpp"
#include "runtime/cpu/simd.hpp"
#include "runtime/cpu/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neighbors/cpu/scan.cpp"
#include <hwy/foreach_target.h>

#include "neighbors/cpu/scanner-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {
namespace {

/// Coordinates of pairs that pay for another thread: a few microseconds.
constexpr Int64 kGrainWork = 400'000;
/// Loading a tile costs about as much as scoring so many queries.
constexpr Int64 kQueriesPerLoad = 10;
/// The queries that share each load, unless their lists or rows would outgrow the last cache.
constexpr Int64 kBlockQueries = 1026;
constexpr Int64 kBlockElements = 640 * kKiB;

template <class KeysOfSpace>
class Scan {
 public:
  using T = typename KeysOfSpace::T;

  Scan(KeysOfSpace keys, cpu::Context& context, const PointSet& points, const Request& request)
      : keys_(keys),
        context_(context),
        points_(points),
        request_(request),
        dimension_(points.space.dimension),
        longest_(std::min(request.k, points.largest_cloud)),
        block_queries_(
            std::clamp(kBlockElements / (Nearest<T>::capacity(request, longest_, 1) + dimension_),
                       Int64{8} * kQueries, kBlockQueries)) {}

  void run() const {
    const Int64 queries = request_.end - request_.first;
    const Int64 work_each = (points_.largest_cloud + 1) * (dimension_ + 2);
    const Int64 threads = cpu::thread_count();
    // Each slice of points fills lists of its own, which must be a small part of its work.
    const Int64 slices =
        std::min({threads, points_.largest_cloud / (2048 * longest_ + 1),
                  work_each * (std::min(queries, block_queries_) + kQueriesPerLoad) / kGrainWork});
    const bool few_runs = request_.runs.count <= 4 || queries < threads;
    if (slices > 1 && few_runs &&
        queries < threads * (slices == threads ? block_queries_ / 4 : kQueriesPerLoad)) {
      return for_each_block(request_.first, request_.end, [&](Int64 run, Int64 first, Int64 end) {
        scan_in_slices(run, first, end, slices);
      });
    }
    // Every task loads all points of its clouds, so it takes many queries.
    const Int64 sharing =
        std::min({ceil_div(queries, threads), request_.runs.rows() / request_.runs.count,
                  block_queries_ / 2});
    const Int64 grain = std::max(ceil_div(kGrainWork, work_each), sharing);
    context_.parallel_for(queries, grain, [&](Int64 begin, Int64 stop) {
      Scanner scanner(keys_, points_.space, request_, points_.largest_cloud);
      for_each_block(request_.first + begin, request_.first + stop,
                     [&](Int64 run, Int64 first, Int64 end) {
                       const Assignment assignment = request_.assignment(run, first);
                       Lists<T> lists(request_, dimension_, run, first, end);
                       scanner.scan(cloud_of(assignment), 0, assignment.points, lists);
                       lists.deliver();
                     });
    });
  }

 private:
  [[nodiscard]] const T* cloud_of(const Assignment& assignment) const {
    return points_.rows.data<T>() + assignment.first_point * dimension_;
  }

  template <class Body>
  void for_each_block(Int64 first, Int64 end, const Body& body) const {
    for (Int64 run = request_.runs.range_of_row(first); first < end;) {
      const Int64 run_end = request_.runs.start(run + 1);
      const Int64 stop = std::min({end, run_end, first + block_queries_});
      body(run, first, stop);
      first = stop;
      if (first == run_end) ++run;
    }
  }

  void scan_in_slices(Int64 run, Int64 first, Int64 end, Int64 slices) const {
    const Assignment assignment = request_.assignment(run, first);
    std::vector<std::optional<Lists<T>>> lists(slices);
    context_.parallel_for(slices, 1, [&](Int64 begin, Int64 stop) {
      const Int64 from = assignment.points * begin / slices;
      const Int64 to = assignment.points * stop / slices;
      Scanner(keys_, points_.space, request_, to - from)
          .scan(cloud_of(assignment), from, to,
                lists[begin].emplace(request_, dimension_, run, first, end));
    });
    cpu::with_default_arithmetic([&] {
      std::optional<Lists<T>>& merged = lists.front();
      if (!merged) return;
      for (std::optional<Lists<T>>& others : std::span(lists).subspan(1)) {
        if (others) merged->absorb(*others);
      }
      merged->deliver();
    });
  }

  KeysOfSpace keys_;
  cpu::Context& context_;
  const PointSet& points_;
  const Request& request_;
  int dimension_;
  Int64 longest_;
  Int64 block_queries_;
};

void scan_all(cpu::Context& context, const PointSet& points, const Request& request) {
  visit_keys(points.space, request.box,
             [&](auto keys) { Scan(keys, context, points, request).run(); });
}

}  // namespace
}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numkiln::neighbors {
namespace {

HWY_EXPORT(scan_all);

}  // namespace

void scan(cpu::Context& context, const PointSet& points, const std::optional<Halves>& /*halves*/,
          const Search& search) {
  HWY_DYNAMIC_DISPATCH(scan_all)(context, points, search.request);
}

}  // namespace numkiln::neighbors
#endif
