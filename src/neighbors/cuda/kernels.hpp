#pragma once

// Which specialisation of each kernel serves a search, and on what grid. These are pure functions.

#include "neighbors/backends.hpp"
#include "neighbors/cuda/arguments.hpp"
#include "runtime/cuda/context.hpp"

namespace numkiln::neighbors {

cuda::Kernel<RowsToPrepare> prepare_rows_kernel(const Space& space);

cuda::Kernel<TreeStep> split_keys_kernel(const Space& space);
cuda::Kernel<TreeStep> build_chunks_kernel(const Space& space);
cuda::Kernel<TreeStep> bound_nodes_kernel(const Space& space);
cuda::Kernel<TreeSearch> search_tree_kernel(const Space& space, ListKind list, int levels,
                                            bool points_are_queries);

cuda::Kernel<Rounding> find_frame_kernel(const Space& space);
cuda::Kernel<Rounding> round_rows_kernel(const Space& space);

// The alignment of `rows` and `query_rows` decides how wide a load can be.

/// A kernel that finds minima, and the queries that each of its warps takes.
struct MinimaKernel {
  cuda::Kernel<ScanStep> kernel;
  int tile_queries;
};
/// `queries` is the most that search one cloud.
MinimaKernel least_scores_kernel(const Space& space, Int64 queries, Minima minima);
MinimaKernel least_keys_kernel(const Space& space, Int64 queries, const void* query_rows);

/// No group of the filter may have fewer points.
int points_per_step(const Space& space);

cuda::Kernel<ScanStep> search_groups_kernel(const Space& space, ListKind list, Minima minima,
                                            const void* rows);

cuda::Grid grid_of_warps(Int64 warps);

}  // namespace numkiln::neighbors
