#include "neighbors/cuda/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/arithmetic.hpp"
#include "neighbors/cuda/kernels.hpp"

namespace numkiln::neighbors {
namespace {
int tune(const char* name, int value) {
  const char* t = std::getenv(name);
  return t ? std::atoi(t) : value;
}  // TUNE

/// Bounds the scratch of the long lists, and that of the minima, unless a few queries need more.
constexpr Int64 kScratchBytes = 256 * kMiB;
/// With more in a block, too few warps would fit on a multiprocessor.
constexpr Int64 kSharedListBytes = 32 * kKiB;
/// Several times what a multiprocessor holds, so that the last ones to end matter little.
constexpr Int64 kWarpsPerMultiprocessor = 256;
/// Neighbouring queries find each other's leaves in the cache.
constexpr Int64 kMostQueriesPerWarp = 8;
/// A wider split along one axis would leave slabs too thin for a chunk's own splits to mend.
constexpr int kMostBitsPerSort = 3;
constexpr Int64 kSmallCloudCoordinates = 8192;

int bits_for(Int64 count) {
  return static_cast<int>(
      std::bit_width(static_cast<std::uint64_t>(std::max<Int64>(count, 1) - 1)));
}

}  // namespace

AnswerPlan plan_answers(const PointSet& points, const Request& request,
                        const cuda::Properties& gpu) {
  const Int64 queries = request.end - request.first;
  const Int64 longest = std::min(request.k, points.largest_cloud);
  const Int64 each = std::clamp<Int64>(queries / (kWarpsPerMultiprocessor * gpu.multiprocessors), 1,
                                       tune("T_QPW", kMostQueriesPerWarp));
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
  const Int64 most_warps = std::max<Int64>(kScratchBytes * kWarpsInSmallBlock / block_bytes, 1);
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
    shift -= static_cast<int>(ceil_div(bits, ceil_div(bits, tune("T_BITS", kMostBitsPerSort))));
  }
  return shifts;
}

bool is_small_cloud(const PointSet& points) {
  return points.largest_cloud * points.space.dimension <= kSmallCloudCoordinates;
}

ScanPlan plan_scan(const PointSet& points, const Search& search) {
  const Int64 cloud = points.largest_cloud;
  const Int64 dimension = points.space.dimension;
  const Int64 wanted = search.request.counts != nullptr ? kLeaf : std::min(search.request.k, cloud);
  // A query reads a minimum for each group, and then about one group for each neighbour.
  const double balanced =
      std::sqrt(static_cast<double>(cloud) / static_cast<double>((wanted + 1) * dimension));
  const int shift =
      tune("T_GROUP", std::max(bits_for(static_cast<Int64>(balanced * 0.6)), kLeafShift));
  const Int64 groups = ceil_div(cloud, Int64{1} << shift);
  const Int64 row_length = round_up(groups, 8);
  const bool pays = !is_small_cloud(points) && groups > wanted + wanted / 2;
  // A tiny run takes a whole block of the rounded queries.
  const Int64 rounded =
      2 * slab_count(points.space.dimension) * slab_width(points.space.dimension) *
      ceil_div(search.runs.slots(kQueryBlockShift) << kQueryBlockShift, search.runs.rows());
  const Int64 fitting = tune("T_SCRATCH", kScratchBytes / kMiB) * kMiB /
                        (row_length * size_of(points.space.dtype) + rounded);
  const Int64 queries = search.request.end - search.request.first;
  constexpr Int64 kBlock = Int64{1} << kQueryBlockShift;
  return {pays, shift, row_length,
          round_up(ceil_div(queries, ceil_div(queries, std::max(fitting, kBlock))), kBlock)};
}

int groups_per_span(Int64 groups, Int64 tiles, const cuda::Properties& gpu) {
  const Int64 spans =
      ceil_div(tune("T_WARPS", kWarpsPerMultiprocessor / 4) * gpu.multiprocessors, tiles);
  return static_cast<int>(round_up(ceil_div(groups, spans), 4));
}

}  // namespace numkiln::neighbors
