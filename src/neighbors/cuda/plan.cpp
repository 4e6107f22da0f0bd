#include "neighbors/cuda/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/arithmetic.hpp"
#include "neighbors/cuda/kernels.hpp"
#include "runtime/memory_limit.hpp"

namespace numkiln::neighbors {
namespace {

/// Bounds the scratch of the long lists, and that of the minima, unless a few queries need more.
constexpr Int64 kScratchBytes = 256 * kMiB;
/// With more in a block, too few warps would fit on a multiprocessor.
constexpr Int64 kSharedListBytes = 32 * kKiB;
/// Several times what a multiprocessor holds, so that the last ones to end matter little.
constexpr Int64 kWarpsPerMultiprocessor = 256;
/// Neighbouring queries find each other's leaves in the cache.
constexpr Int64 kMostQueriesPerWarp = 8;
/// A wider split along one axis would leave slabs too thin for a chunk's own splits to mend.
constexpr int kMostBitsPerSort = 4;
constexpr Int64 kSmallCloudCoordinates = 8192;
/// From here on, the products hide the work of keeping two scores.
constexpr int kLeastDimensionForTwo = 17;
/// A place takes its bits from a score, which widens the margin.
constexpr int kMostPlaceBits = 8;

int bits_for(Int64 count) {
  return static_cast<int>(
      std::bit_width(static_cast<std::uint64_t>(std::max<Int64>(count, 1) - 1)));
}

/// Small groups give a query many minima to read, and large ones many points to measure.
Pass plan_pass(const PointSet& points, Int64 wanted, Minima minima, int least_shift = kLeafShift) {
  const auto cloud = static_cast<double>(points.largest_cloud);
  const auto k = static_cast<double>(wanted + 1);
  const double dimension = points.space.dimension;
  const bool two = minima == Minima::kTwoScores;
  // With two scores, a group is measured only if it holds two of the neighbours.
  const double balanced = two ? std::cbrt(cloud * cloud / (k * k * dimension))
                              : 0.8 * std::sqrt(cloud / (k * dimension));
  const int least = minima == Minima::kKeys ? least_shift : bits_for(points_per_step(points.space));
  const int shift =
      std::clamp(bits_for(static_cast<Int64>(balanced)), least, two ? kMostPlaceBits : 20);
  const Int64 row_length = round_up(ceil_div(points.largest_cloud, Int64{1} << shift), 8);
  const Int64 size = minima == Minima::kKeys ? size_of(points.space.dtype) : Int64{sizeof(float)};
  return {minima, shift, row_length, row_length * size * (two ? 2 : 1)};
}

}  // namespace

AnswerPlan plan_answers(const PointSet& points, const Request& request,
                        const cuda::Properties& gpu) {
  const Int64 queries = request.end - request.first;
  const Int64 longest = std::min(request.k, points.largest_cloud);
  const Int64 each = std::clamp<Int64>(queries / (kWarpsPerMultiprocessor * gpu.multiprocessors), 1,
                                       kMostQueriesPerWarp);
  AnswerPlan plan{request.counts != nullptr ? ListKind::kCountOnly : ListKind::kRegisters,
                  grid_of_warps(ceil_div(queries, each)), each, 0, 0};
  if (request.counts != nullptr || longest <= device::kWarpSize) return plan;

  plan.list_capacity = Int64{1} << bits_for(longest + longest / 2 + device::kWarpSize);
  const Int64 block_bytes =
      kWarpsInSmallBlock * plan.list_capacity * 2 * size_of(points.space.dtype);
  if (block_bytes <= kSharedListBytes) {
    plan.list = ListKind::kShared;
    plan.grid.shared_bytes = static_cast<int>(block_bytes);
    return plan;
  }
  plan.list = ListKind::kGlobal;
  const Int64 most_warps =
      std::max<Int64>(runtime::scratch_bytes(kScratchBytes) * kWarpsInSmallBlock / block_bytes, 1);
  plan.queries_per_warp = ceil_div(queries, most_warps);
  const Int64 warps = ceil_div(queries, plan.queries_per_warp);
  plan.grid = grid_of_warps(warps);
  plan.list_bytes = warps * block_bytes / kWarpsInSmallBlock;
  return plan;
}

int tree_levels(Int64 points) {
  return 1 + static_cast<int>(ceil_div(std::max(bits_for(points) - kChunkShift, 0), kFanShift));
}

std::vector<int> sort_shifts(Int64 points) {
  std::vector<int> shifts;
  for (int shift = bits_for(points); shift > kChunkShift;) {
    shifts.push_back(shift);
    const int bits = shift - kChunkShift;
    shift -= static_cast<int>(ceil_div(bits, ceil_div(bits, kMostBitsPerSort)));
  }
  return shifts;
}

bool is_small_cloud(const PointSet& points) {
  return points.largest_cloud * points.space.dimension <= kSmallCloudCoordinates;
}

ScanPlan plan_scan(const PointSet& points, const Search& search, bool has_halves) {
  const Request& request = search.request;
  const Space& space = points.space;
  const bool counts = request.counts != nullptr;
  const Int64 wanted = counts ? kLeaf : std::min(request.k, points.largest_cloud);
  const Int64 queries = request.end - request.first;
  const Int64 likely = search.likely > 0 ? std::min(search.likely, wanted) : wanted;
  const bool keeps_two = !counts && space.dimension >= kLeastDimensionForTwo;
  const Pass filter =
      has_halves ? plan_pass(points, likely, keeps_two ? Minima::kTwoScores : Minima::kScores)
                 : Pass{};
  // With bounds few groups are measured, so the keys need take no more scratch than the filter.
  const int least_shift = std::max(search.likely > 0 ? filter.group_shift - 1 : 0, kLeafShift);
  const Pass keys = plan_pass(points, likely, Minima::kKeys, least_shift);
  // Minima rule out nothing unless there are more groups than neighbours.
  if (is_small_cloud(points) ||
      std::max(keys.row_length, filter.row_length) <= likely + likely / 2) {
    return {{}, {}, queries};
  }

  // Even a tiny run takes a whole block of the rounded queries.
  constexpr Int64 kBlock = Int64{1} << kQueryBlockShift;
  const Int64 rounded = 2 * slab_count(space.dimension) * slab_width(space.dimension) *
                        ceil_div(search.runs.slots(kQueryBlockShift) * kBlock, search.runs.rows());
  const Int64 fitting = runtime::scratch_bytes(kScratchBytes) /
                        (std::max(keys.bytes_per_query, filter.bytes_per_query) + rounded);
  const Int64 parts = ceil_div(queries, std::max(fitting, kBlock));
  // A count defers no query.
  return {filter, has_halves && counts ? Pass{} : keys, round_up(ceil_div(queries, parts), kBlock)};
}

int groups_per_span(Int64 groups, Int64 tiles, const cuda::Properties& gpu) {
  const Int64 spans = ceil_div(kWarpsPerMultiprocessor / 4 * gpu.multiprocessors, tiles);
  return static_cast<int>(round_up(ceil_div(groups, spans), 4));
}

}  // namespace numkiln::neighbors
