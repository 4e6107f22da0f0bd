// Builds and searches a k-d tree on a GPU, without a wait.
//
// Above the chunks, each radix sort splits every segment up to 16 ways. A block then finishes
// each chunk. All splits are at ranks, so no scale, outlier or duplicate can unbalance the tree.

#include <bit>

#include "neighbors/cuda/answering.hpp"
#include "neighbors/cuda/kernels.hpp"

namespace numkiln::neighbors {
namespace {

/// The first node of each level, and the number of all nodes.
Int64 lay_out_levels(const PointSet& points, Int64 (&starts)[kMostLevels]) {
  Int64 nodes = 0;
  for (int level = 0; level < tree_levels(points.largest_cloud); ++level) {
    starts[level] = nodes;
    nodes += points.slots(shift_of_level(level));
  }
  return nodes;
}

GpuTree view_of(const PointSet& points, const Tree& tree) {
  GpuTree view{tree.coordinates.mutable_data(),
               tree.indices.mutable_data<unsigned>(),
               tree.boxes.mutable_data(),
               tree.least_indices.mutable_data<unsigned>(),
               {}};
  lay_out_levels(points, view.level_starts);
  return view;
}

Tree allocate_tree(cuda::Context& context, const PointSet& points) {
  const Space& space = points.space;
  const Int64 leaves = points.slots(kLeafShift);
  Int64 starts[kMostLevels];
  const Int64 nodes = lay_out_levels(points, starts);
  return {context.allocate(space.dtype, {leaves, space.dimension, kLeaf}),
          context.allocate(DType::kUInt32, {leaves, kLeaf}),
          context.allocate(space.dtype, {nodes, 2, space.dimension, kLeaf}),
          context.allocate(DType::kUInt32, {nodes, kLeaf})};
}

/// Sets `step.order`, and returns the array that it points into.
Array sort_into_chunks(cuda::Context& context, const PointSet& points, TreeStep& step) {
  const std::vector<int> shifts = sort_shifts(points.largest_cloud);
  if (shifts.empty()) return {};
  const Shape shape{points.count()};
  const Array keys = context.allocate(DType::kUInt32, shape);
  Array order = context.allocate(DType::kUInt32, shape);
  step.keys = keys.mutable_data<unsigned>();
  step.identity = order.mutable_data<unsigned>();
  for (const int shift : shifts) {
    step.shift = shift;
    step.segment_bits =
        static_cast<int>(std::bit_width(static_cast<std::uint64_t>(points.slots(shift) - 1)));
    context.launch(split_keys_kernel(points.space), {points.slots(kChunkShift), kSmallBlock}, step);
    order = context.sort_by_key(keys, order);
    step.order = order.data<unsigned>();
  }
  return order;
}

}  // namespace

Tree build_tree(cuda::Context& context, const PointSet& points, double /*queries*/) {
  TreeStep step{};
  step.rows = points.rows.data();
  step.clouds = points.clouds;
  const Array order = sort_into_chunks(context, points, step);
  Tree tree = allocate_tree(context, points);
  step.tree = view_of(points, tree);
  context.launch(build_chunks_kernel(points.space), {points.slots(kChunkShift), kChunk}, step);
  for (step.level = 1; step.level < tree_levels(points.largest_cloud); ++step.level) {
    context.launch(bound_nodes_kernel(points.space),
                   {points.slots(shift_of_level(step.level)), kChunk}, step);
  }
  return tree;
}

void search_tree(cuda::Context& context, const PointSet& points, const Tree& tree,
                 const Search& search) {
  const PlannedAnswers answers(context, points, search.request);
  context.launch(
      search_tree_kernel(points.space, answers.plan.list, tree_levels(points.largest_cloud),
                         search.request.queries == nullptr),
      answers.plan.grid, {answers.answering, view_of(points, tree)});
}

}  // namespace numkiln::neighbors
