#include "neighbors/costs.hpp"

#include <algorithm>
#include <cmath>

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
  /// Taking a point into a list.
  double insertion;
};

constexpr Rates kCore{.scan_start = 0,
                      .tree_start = 2e-6,
                      .read = 0.15e-9,
                      .split = 0.4e-9,
                      .direct = 26e-12,
                      .filtered = 13e-12,
                      .in_leaf = 80e-12,
                      .pair = 25e-12,
                      .leaf = 35e-9,
                      .insertion = 12e-9};
constexpr Rates kGpu{.scan_start = 20e-6,
                     .tree_start = 40e-6,
                     .read = 3e-12,
                     .split = 8e-12,
                     .direct = 80e-15,
                     .filtered = 5e-15,
                     .in_leaf = 0.8e-12,
                     .pair = 70e-15,
                     .leaf = 0.1e-9,
                     .insertion = 30e-12};

/// Each sort of a GPU's build, however few points it has.
constexpr double kGpuSortSeconds = 50e-6;
/// Fewer queries than this leave part of a GPU idle while they walk a tree.
constexpr double kQueriesThatFillGpu = 4000;
/// Below this many pairs, nothing beats a scan, and the estimates would take as long.
constexpr double kFewPairs = 16384;

const Rates& rates_of(DeviceKind kind) { return kind == DeviceKind::kCpu ? kCore : kGpu; }

/// The coordinates of a point, counted in float32.
double width_of(const Space& space) {
  return space.dimension * (space.dtype == DType::kFloat64 ? 2.0 : 1.0);
}

/// A fit to counts on uniform points.
double leaves_visited(const Workload& work) {
  const double growth = work.space.norm() == Norm::kSum ? 1.8 : 1.62;
  const double for_one = std::max(1.0, std::pow(growth, std::min(work.space.dimension, 64)) / 2);
  return std::min(for_one * std::sqrt(1 + work.k / 5) + work.k / kLeaf, 1 + work.points / kLeaf);
}

double total_seconds(const Workload& work, NeighborMethod method, DeviceKind kind) {
  return build_seconds(work, method, kind) + search_seconds(work, method, kind);
}

}  // namespace

double build_seconds(const Workload& work, NeighborMethod method, DeviceKind kind) {
  if (method == NeighborMethod::kScan) return 0;
  const Rates& rates = rates_of(kind);
  const double levels = std::log2(2 + work.points / kLeaf);
  const double sorts = kind == DeviceKind::kCpu ? 0 : std::max(std::ceil((levels - 5.1) / 3), 0.0);
  return rates.tree_start + sorts * kGpuSortSeconds +
         work.clouds * work.points * levels * (width_of(work.space) + 1) * rates.split;
}

double search_seconds(const Workload& work, NeighborMethod method, DeviceKind kind) {
  const Rates& rates = rates_of(kind);
  const double width = width_of(work.space);
  const double queries = work.clouds * work.queries;
  if (method == NeighborMethod::kTree) {
    const double each = leaves_visited(work) * (rates.leaf + kLeaf * width * rates.in_leaf) +
                        2 * work.k * rates.insertion;
    return each * (kind == DeviceKind::kCpu ? queries : std::max(queries, kQueriesThatFillGpu));
  }
  const double pair = rates.pair + width * (can_filter(work.space) ? rates.filtered : rates.direct);
  const double insertions = (work.k + 4) * std::log(2 + work.points / (work.k + kLeaf));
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
