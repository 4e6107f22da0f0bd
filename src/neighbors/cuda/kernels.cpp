#include "neighbors/cuda/kernels.hpp"

#include <bit>
#include <cstdint>
#include <initializer_list>

#include "core/arithmetic.hpp"

namespace numkiln::neighbors {
namespace {

using Constants = std::vector<cuda::Constant>;

Constants of_rows(const Space& space, std::initializer_list<cuda::Constant> more = {}) {
  Constants constants{{"kRealSize", static_cast<int>(size_of(space.dtype))},
                      {"kDimension", space.dimension}};
  constants.insert(constants.end(), more);
  return constants;
}

Constants of_keys(const Space& space, std::initializer_list<cuda::Constant> more) {
  Constants constants = of_rows(space, {{"kNorm", static_cast<int>(space.norm())},
                                        {"kPeriodic", space.is_periodic() ? 1 : 0}});
  constants.insert(constants.end(), more);
  return constants;
}

cuda::Constant pack_for(const Space& space, const void* rows) {
  constexpr Int64 kWidestLoad = 16;
  const Int64 size = size_of(space.dtype);
  const bool packs = space.dimension * size % kWidestLoad == 0 &&
                     reinterpret_cast<std::uintptr_t>(rows) % kWidestLoad == 0;
  return {"kPack", packs ? static_cast<int>(kWidestLoad / size) : 1};
}

bool holds_queries(const Space& space) { return slab_count(space.dimension) <= 4; }

}  // namespace

cuda::Kernel<RowsToPrepare> prepare_rows_kernel(const Space& space) {
  return {"neighbors/cuda/prepare_rows.cuh", "prepare_rows", of_rows(space)};
}

cuda::Kernel<TreeStep> split_keys_kernel(const Space& space) {
  return {"neighbors/cuda/split_keys.cuh", "split_keys", of_rows(space)};
}

cuda::Kernel<TreeStep> build_chunks_kernel(const Space& space) {
  return {"neighbors/cuda/build_chunks.cuh", "build_chunks", of_rows(space)};
}

cuda::Kernel<TreeStep> bound_nodes_kernel(const Space& space) {
  return {"neighbors/cuda/bound_nodes.cuh", "bound_nodes", of_rows(space)};
}

cuda::Kernel<TreeSearch> search_tree_kernel(const Space& space, ListKind list, int levels,
                                            bool points_are_queries) {
  return {"neighbors/cuda/search_tree.cuh", "search_tree",
          of_keys(space, {{"kList", static_cast<int>(list)},
                          {"kLevels", levels},
                          {"kPointsAreQueries", points_are_queries ? 1 : 0}})};
}

cuda::Kernel<Rounding> find_frame_kernel(const Space& space) {
  return {"neighbors/cuda/find_frame.cuh", "find_frame", of_rows(space)};
}

cuda::Kernel<Rounding> round_rows_kernel(const Space& space) {
  return {"neighbors/cuda/round_rows.cuh", "round_rows", of_rows(space)};
}

int points_per_step(const Space& space) {
  return holds_queries(space) && slab_count(space.dimension) > 1 ? kLeaf / 2 : kLeaf;
}

MinimaKernel least_scores_kernel(const Space& space, Int64 queries, Minima minima) {
  // The queries of a tile take at most 128 registers.
  const int widest = slab_count(space.dimension) > 1 ? 64 : 128;
  const int tile = queries <= 16 ? 16 : widest;
  return {{"neighbors/cuda/least_scores.cuh", "least_scores",
           of_rows(space,
                   {
                       {"kTileQueries", tile},
                       {"kHoldsQueries", holds_queries(space) ? 1 : 0},
                       {"kStepPoints", points_per_step(space)},
                       {"kKeepsTwo", minima == Minima::kTwoScores ? 1 : 0},
                   })},
          tile};
}

MinimaKernel least_keys_kernel(const Space& space, Int64 queries, const void* query_rows) {
  if (queries <= 3) {
    return {{"neighbors/cuda/least_keys_of_few.cuh", "least_keys_of_few",
             of_keys(space, {pack_for(space, query_rows)})},
            1};
  }
  // The keys of a tile take at most 64 registers.
  const int tile = queries > 32 && space.dtype == DType::kFloat32 ? 64 : 32;
  return {{"neighbors/cuda/least_keys.cuh", "least_keys",
           of_keys(space, {{"kTileQueries", tile}, pack_for(space, query_rows)})},
          tile};
}

cuda::Kernel<ScanStep> search_groups_kernel(const Space& space, ListKind list, Minima minima,
                                            const void* rows) {
  return {"neighbors/cuda/search_groups.cuh", "search_groups",
          of_keys(space, {{"kList", static_cast<int>(list)},
                          {"kMinima", static_cast<int>(minima)},
                          pack_for(space, rows)})};
}

cuda::Grid grid_of_warps(Int64 warps) { return {ceil_div(warps, kWarpsInSmallBlock), kSmallBlock}; }

}  // namespace numkiln::neighbors
