// The boxes of a tree whose points are in order.

#if defined(NUMKILN_NEIGHBORS_CPU_BOUNDS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_NEIGHBORS_CPU_BOUNDS_INL
#undef NUMKILN_NEIGHBORS_CPU_BOUNDS_INL
#else
#define NUMKILN_NEIGHBORS_CPU_BOUNDS_INL
#endif

#include "neighbors/cpu/keys-inl.hpp"
#include "neighbors/cpu/tree_layout.hpp"
#include "runtime/cpu/context.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {

/// Calls `body(cloud, first, count)` in parallel, for each block of 2^shift points of each cloud.
template <class Body>
void for_each_block(cpu::Context& context, const Ranges& clouds, int shift, const Body& body) {
  constexpr Int64 kGrainPoints = 16384;
  const Int64 slots = clouds.slots(shift);
  const Int64 grain = ceil_div(kGrainPoints * slots, clouds.rows());
  context.parallel_for(slots, grain, [&](Int64 begin, Int64 end) {
    Int64 cloud = clouds.range_of_slot(begin, shift);
    for (Int64 slot = begin; slot < end; ++slot) {
      if (slot == clouds.first_slot(cloud + 1, shift)) ++cloud;
      const Int64 first = (slot - clouds.first_slot(cloud, shift)) << shift;
      const Int64 count = std::min(clouds.size(cloud) - first, Int64{1} << shift);
      if (count > 0) body(cloud, first, count);
    }
  });
}

template <class Number>
HWY_INLINE Number least_of(const void* numbers, Int64 count) {
  const hn::ScalableTag<Number> d;
  const auto* const first = static_cast<const Number*>(numbers);
  auto least = hn::LoadU(d, first);
  for (int at = kLanes<Number>; at < count; at += kLanes<Number>) {
    least = hn::Min(least, hn::LoadU(d, first + at));
  }
  return hn::GetLane(least_of_lanes(least));
}

/// Leaves out what lies at infinity, which is no point.
template <class T>
HWY_INLINE T greatest_of(const T* numbers, Int64 count) {
  const Reals<T> d;
  auto greatest = hn::Set(d, -kInfinity<T>);
  for (int at = 0; at < count; at += kLanes<T>) {
    const auto next = hn::LoadU(d, numbers + at);
    greatest =
        hn::IfThenElse(hn::Eq(next, hn::Set(d, kInfinity<T>)), greatest, hn::Max(greatest, next));
  }
  return hn::GetLane(greatest_of_lanes(greatest));
}

/// The boxes of one node. A child that is absent is empty, and holds nobody.
template <class T>
class NodeBounds {
 public:
  NodeBounds(const Tree& tree, int dimension, Int64 node)
      : dimension_(dimension),
        low_(tree.boxes.mutable_data<T>() + node * 2 * dimension * kFan),
        high_(low_ + dimension * kFan),
        least_(tree.least_indices.mutable_data<Id<T>>() + node * kFan) {}

  void clear() {
    std::fill_n(low_, dimension_ * kFan, kInfinity<T>);
    std::fill_n(high_, dimension_ * kFan, -kInfinity<T>);
    std::fill_n(least_, kFan, kNobody);
  }

  /// Bounds `count` points, a multiple of a leaf.
  void bound_points(Int64 child, const T* planes, Int64 stride, Int64 count) {
    for (int axis = 0; axis < dimension_; ++axis) {
      low_[axis * kFan + child] = least_of<T>(planes + axis * stride, count);
      high_[axis * kFan + child] = greatest_of(planes + axis * stride, count);
    }
    least_[child] = least_of<Id<T>>(planes + dimension_ * stride, count);
  }

  void bound_node(Int64 child, const NodeBounds& inner) {
    for (int axis = 0; axis < dimension_; ++axis) {
      low_[axis * kFan + child] = least_of<T>(inner.low_ + axis * kFan, kFan);
      high_[axis * kFan + child] = greatest_of(inner.high_ + axis * kFan, kFan);
    }
    least_[child] = least_of<Id<T>>(inner.least_, kFan);
  }

 private:
  static constexpr int kFan = TreeLayout::kFan;

  int dimension_;
  T* low_;
  T* high_;
  Id<T>* least_;
};

template <class T>
void bound_nodes(cpu::Context& context, const PointSet& points, const TreeLayout& layout,
                 const Tree& tree) {
  const int dimension = points.space.dimension;
  const T* const planes = tree.coordinates.data<T>();
  for (int level = 0; level <= TreeLayout::root_level(points.largest_cloud); ++level) {
    const int shift = TreeLayout::shift_of(level);
    const int child_shift = shift - TreeLayout::kFanShift;
    for_each_block(
        context, points.clouds, shift, [&](Int64 cloud, Int64 first, Int64 count) HWY_ATTR {
          NodeBounds<T> node(tree, dimension, layout.first_node(cloud, level) + (first >> shift));
          node.clear();
          const T* const first_point = planes + layout.first_place(cloud) + first;
          if (level == 0 && tree.is_coarse)
            return node.bound_points(0, first_point, layout.plane_stride, round_up(count, kLeaf));
          for (Int64 child = 0; child << child_shift < count; ++child) {
            const Int64 number = (first >> child_shift) + child;
            if (level == 0) {
              node.bound_points(child, first_point + child * kLeaf, layout.plane_stride, kLeaf);
            } else {
              node.bound_node(child,
                              {tree, dimension, layout.first_node(cloud, level - 1) + number});
            }
          }
        });
  }
}

}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
