#pragma once

// Searches a tree, a query to a warp. The lanes hold the 32 boxes of a node, or the 32 points of a
// leaf, and the nearest child is entered first. So every load is coalesced and no lane diverges,
// however the queries are spread, and the stack is one register for each level.

#include "neighbors/cuda/keys.cuh"
#include "neighbors/cuda/lists.cuh"

namespace numkiln::neighbors {

inline constexpr bool kPointsAreQueries = constants::kPointsAreQueries != 0;

struct Walk {
  const TreeSearch& search;
  const Assignment& assignment;
  const Query& query;
  unsigned self;
  List& list;

  /// `node` counts within its level and cloud.
  template <int Level>
  __forceinline__ void visit_node(unsigned node) {
    const Int64 slot = search.tree.level_starts[Level] + slot_in_cloud(shift_of_level(Level), node);
    const T* const low =
        static_cast<const T*>(search.tree.boxes) + slot * (2 * kDimension * kLeaf) + lane_index();
    const T* const high = low + kDimension * kLeaf;
    T bound = 0;
#pragma unroll kUnrolledAxes
    for (int axis = 0; axis < kDimension; ++axis) {
      bound = add_box_axis(bound, query[axis], __ldg(low + axis * kLeaf),
                           __ldg(high + axis * kLeaf), face(axis));
    }
    Candidate child{__ldg(search.tree.least_indices + slot * kLeaf + lane_index()),
                    device::ordered_bits(bound)};

    while (true) {
      // The lane replaces the last bits of the bound, so that one minimum finds both.
      const auto leading = static_cast<unsigned>(child.key >> (8 * sizeof(Bits) - 32));
      const unsigned next =
          warp_min(child < list.worst() ? (leading & ~(kLeaf - 1U)) | lane_index() : ~0U);
      if (next == ~0U) return;
      if (lane_index() == next % kLeaf) child.key = ~Bits{0};
      if constexpr (Level == 0) {
        visit_leaf(node * kLeaf + next % kLeaf);
      } else {
        visit_node<Level - 1>(node * kLeaf + next % kLeaf);
      }
    }
  }

 private:
  __forceinline__ Int64 slot_in_cloud(int shift, unsigned block) const {
    return (assignment.first_point >> shift) + assignment.cloud + block;
  }

  __forceinline__ T face(int axis) const { return face_of(search.answering.request, axis); }

  __forceinline__ void visit_leaf(unsigned leaf) {
    const Int64 slot = slot_in_cloud(kLeafShift, leaf);
    const T* const point =
        static_cast<const T*>(search.tree.coordinates) + slot * (kDimension * kLeaf) + lane_index();
    const unsigned index = __ldg(search.tree.indices + slot * kLeaf + lane_index());
    T key = 0;
#pragma unroll kUnrolledAxes
    for (int axis = 0; axis < kDimension; ++axis) {
      key = add_axis(key, query[axis], __ldg(point + axis * kLeaf), face(axis));
    }
    list.offer({index, kPointsAreQueries && index == self ? ~Bits{0} : device::ordered_bits(key)});
  }
};

}  // namespace numkiln::neighbors

extern "C" __global__ void __launch_bounds__(numkiln::neighbors::kSmallBlock)
    search_tree(const __grid_constant__ numkiln::neighbors::TreeSearch search) {
  using namespace numkiln::neighbors;
  const Request& request = search.answering.request;
  for_each_query(search.answering, [&](Int64 run, Int64 number) {
    const T* row = static_cast<const T*>(request.queries) + number * kDimension;
    unsigned self = kNobody;
    if constexpr (kPointsAreQueries) {
      // They go in the tree's order, so that a warp finds their neighbours in the cache.
      const Int64 first = request.clouds.start(run);
      const Int64 place = request.clouds.first_slot(run, kLeafShift) * kLeaf + (number - first);
      row = static_cast<const T*>(search.tree.coordinates) + (place & -kLeaf) * kDimension +
            (place & (kLeaf - 1));
      self = __ldg(search.tree.indices + place);
      number = first + self;
    }
    const Assignment assignment = request.assignment(run, number);
    const Query query(row, kPointsAreQueries ? kLeaf : 1);
    List list(search.answering, number, assignment.wanted);
    if (assignment.wanted > 0 && query.is_valid()) {
      Walk{search, assignment, query, self, list}.visit_node<constants::kLevels - 1>(0);
    }
    list.deliver(request, assignment, number);
  });
}
