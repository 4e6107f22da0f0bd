#include "neighbors/costs.hpp"

#include <algorithm>
#include <cmath>

#include "neighbors/cpu/tree_layout.hpp"
#include "neighbors/filters.hpp"

namespace numkiln::neighbors {
namespace {

/// In seconds, for float32.
struct Rates {
  /// Queueing the kernels.
  double scan_start;
  double tree_start;
  /// One coordinate of a point: read by a scan, and moved by one level of a tree's build.
  double read;
  double split;
  /// One coordinate of a pair: in a direct scan, in a filter, and in a leaf.
  double direct;
  double filtered;
  double in_leaf;
  /// What a pair in a scan, and a leaf that is visited, cost besides.
  double pair;
  double leaf;
  /// Each neighbour found in a tree, and each point that a scan takes into a list.
  double found;
  double insertion;
};

constexpr Rates kCore{.scan_start = 0,
                      .tree_start = 2e-6,
                      .read = 0.15e-9,
                      .split = 0.6e-9,
                      .direct = 30e-12,
                      .filtered = 11e-12,
                      .in_leaf = 45e-12,
                      .pair = 55e-12,
                      .leaf = 18e-9,
                      .found = 8e-9,
                      .insertion = 35e-9};
constexpr Rates kGpu{.scan_start = 10e-6,
                     .tree_start = 30e-6,
                     .read = 5e-12,
                     .split = 5e-12,
                     .direct = 85e-15,
                     .filtered = 5e-15,
                     .in_leaf = 0.5e-12,
                     .pair = 80e-15,
                     .leaf = 45e-12,
                     .found = 25e-12,
                     .insertion = 100e-12};

/// A core waits longer for the leaves of a larger tree, up to a point.
constexpr double kCachedBytes = 12e6;
constexpr double kLongestWait = 6;
/// Narrowing takes as long as so many levels of a build, and then some time for each query.
constexpr double kNarrowingLevels = 2;
constexpr double kNarrowingQuerySeconds = 1e-6;

/// A tree is tried only if the scan would take so many times as long as its build.
constexpr double kScansPerTry = 25;
constexpr double kLeastQueriesForTry = 2048;

/// Each sort of a GPU's build, however few points it has.
constexpr double kGpuSortSeconds = 80e-6;
/// Fewer queries than this leave part of a GPU idle while they walk a tree.
constexpr double kQueriesThatFillGpu = 4000;
/// Below this many pairs, nothing beats a scan, and the estimates would take as long.
constexpr double kFewPairs = 16384;

const Rates& rates_of(DeviceKind kind) { return kind == DeviceKind::kCpu ? kCore : kGpu; }

/// The coordinates of a point, counted in float32.
double width_of(const Space& space) {
  return space.dimension * (space.dtype == DType::kFloat64 ? 2.0 : 1.0);
}

/// A fit to times on uniform points, in which a node counts as a leaf.
double leaves_visited(const Workload& work) {
  const double growth = work.space.norm() == Norm::kSum ? 1.6 : 1.45;
  const double unbounded =
      2.6 * std::pow(growth, std::min(work.space.dimension, 64)) * std::sqrt(1 + work.k / 6) +
      work.k / kLeaf;
  return 1 / (1 / unbounded + 1 / (1 + work.points / kLeaf));
}

double query_seconds_in_tree(const Workload& work, DeviceKind kind, double visits) {
  const Rates& rates = rates_of(kind);
  const double width = width_of(work.space);
  const double wait = kind == DeviceKind::kCpu
                          ? std::min(1 + 4 * width * work.points / kCachedBytes, kLongestWait)
                          : 1;
  return visits * (rates.leaf + kLeaf * width * rates.in_leaf) * wait + work.k * rates.found;
}

double total_seconds(const Workload& work, NeighborMethod method, DeviceKind kind) {
  const double build = build_seconds(work, method, kind);
  const double all = build + search_seconds(work, method, kind);
  if (kind != DeviceKind::kCpu) return all;
  // The upper splits of a tree have few tasks for the cores, and a small tree has one.
  const double serial = build / work.clouds * std::max(0.25, std::min(8192 / work.points, 1.0));
  return runtime::seconds_on_cores(all, serial, work.cores);
}

}  // namespace

bool narrowing_pays(const Workload& work) {
  // With fewer points for each neighbour sought, too many survive. The grid has three axes.
  return work.clouds == 1 && work.space.dimension <= 3 && !work.space.prepares_rows() &&
         work.queries * work.k > 0 && work.points >= std::max(32768.0, 128 * work.queries * work.k);
}

Int64 finest_range(const Space& space, double points, double queries) {
  // A split costs a point as much as meeting some dozens of queries does.
  const double worth = 48 * points / (queries * std::pow(1.5, std::min(space.dimension, 64)) + 1);
  const double node = 1 << TreeLayout::shift_of(0);
  return static_cast<Int64>(worth < node / 2 ? kLeaf
                                             : std::clamp(worth, node, node * TreeLayout::kFan));
}

double build_seconds(const Workload& work, NeighborMethod method, DeviceKind kind) {
  if (method == NeighborMethod::kScan) return 0;
  const Rates& rates = rates_of(kind);
  const double per_level = work.clouds * work.points * (width_of(work.space) + 1) * rates.split;
  if (kind != DeviceKind::kCpu) {
    const double levels = std::log2(2 + work.points / kLeaf);
    const double sorts = std::max(std::ceil((levels - 5.1) / 4), 0.0);
    return rates.tree_start + sorts * kGpuSortSeconds + levels * per_level;
  }
  if (narrowing_pays(work))
    return kNarrowingLevels * per_level + work.queries * kNarrowingQuerySeconds;
  const auto finest = static_cast<double>(finest_range(work.space, work.points, work.queries));
  return rates.tree_start + (1 + std::log2(1 + work.points / finest)) * per_level;
}

double search_seconds(const Workload& work, NeighborMethod method, DeviceKind kind) {
  const Rates& rates = rates_of(kind);
  const double width = width_of(work.space);
  const double queries = work.clouds * work.queries;
  if (method == NeighborMethod::kTree) {
    const double each = query_seconds_in_tree(work, kind, leaves_visited(work));
    return each * (kind == DeviceKind::kCpu ? queries : std::max(queries, kQueriesThatFillGpu));
  }
  const double pair = rates.pair + width * (can_filter(work.space) ? rates.filtered : rates.direct);
  const double insertions = 2 + work.k * std::log(4 + work.points / (work.k + 1024));
  return rates.scan_start + work.clouds * work.points * width * rates.read +
         queries * (work.points * pair + insertions * rates.insertion);
}

NeighborMethod choose_method(const Workload& work, NeighborMethod method, DeviceKind kind) {
  if (method != NeighborMethod::kAuto) return method;
  const bool tree_is_faster = work.points * work.queries > kFewPairs &&
                              total_seconds(work, NeighborMethod::kTree, kind) <
                                  total_seconds(work, NeighborMethod::kScan, kind);
  return tree_is_faster ? NeighborMethod::kTree : NeighborMethod::kScan;
}

bool tree_is_worth_a_try(const Workload& work, DeviceKind kind) {
  if (kind != DeviceKind::kCpu || work.clouds != 1 || work.queries < kLeastQueriesForTry ||
      work.points < kLeastQueriesForTry)
    return false;
  const Workload whole{work.space, 1, work.points, work.points, work.k};
  return search_seconds(work, NeighborMethod::kScan, kind) >
         kScansPerTry * build_seconds(whole, NeighborMethod::kTree, kind);
}

bool tree_beats_scan(const Workload& work, double visits) {
  return work.queries * query_seconds_in_tree(work, DeviceKind::kCpu, visits) <
         search_seconds(work, NeighborMethod::kScan, DeviceKind::kCpu);
}

runtime::Estimate estimate(const Workload& work, NeighborMethod method) {
  if (work.clouds * work.points * work.queries <= kFewPairs && work.space.dimension < 256)
    return {};
  const auto on = [&](DeviceKind kind) {
    return total_seconds(work, choose_method(work, method, kind), kind);
  };
  const double row_bytes = 4 * width_of(work.space);
  return {on(DeviceKind::kCpu), on(DeviceKind::kCuda),
          work.clouds * (work.points * row_bytes + work.queries * (row_bytes + 12 * work.k))};
}

}  // namespace numkiln::neighbors
