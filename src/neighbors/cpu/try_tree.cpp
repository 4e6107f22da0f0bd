// Points in many dimensions often lie in clusters or on a surface, where a tree is far faster than
// the estimates for uniform points say. Only searching the tree tells.

#include "neighbors/backends.hpp"
#include "neighbors/costs.hpp"
#include "runtime/cpu/context.hpp"

namespace numkiln::neighbors {

std::optional<Tree> try_tree(cpu::Context& context, const PointSet& points, const void* box,
                             const Array& probes, const Workload& work) {
  // The tree may well be as good as one of few dimensions, so all of it is built.
  Tree tree = build_tree(context, points, work.points);
  const Shape shape{probes.shape()[0], static_cast<Int64>(work.k) + 1};
  const Array distances = context.allocate(points.space.dtype, shape);
  const Array indices = context.allocate(DType::kInt64, shape);
  Int64 visits = 0;
  Search search{};
  Request& request = search.request;
  request.clouds = points.clouds;
  request.box = box;
  request.queries = probes.data();
  request.runs = {nullptr, shape[0], 1};
  request.end = shape[0];
  request.k = shape[1];
  request.limit = std::numeric_limits<double>::infinity();
  request.distances = distances.mutable_data();
  request.indices = indices.mutable_data<Int64>();
  request.visits = &visits;
  search_tree(context, points, tree, search);
  if (!tree_beats_scan(work, static_cast<double>(visits) / static_cast<double>(shape[0])))
    return std::nullopt;
  return tree;
}

}  // namespace numkiln::neighbors
