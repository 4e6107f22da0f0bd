// Builds a k-d tree on the CPU: turns the rows into planes, splits them back and forth between two
// sets of planes, and then bounds the leaves and nodes.

#include <algorithm>
#include <atomic>
#include <bit>
#include <vector>

#include "neighbors/costs.hpp"
#include "neighbors/cpu/tree_layout.hpp"
#include "runtime/cpu/context.hpp"
#include "runtime/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neighbors/cpu/build_tree.cpp"
#include <hwy/foreach_target.h>

#include "neighbors/cpu/bounds-inl.hpp"
#include "neighbors/cpu/planes-inl.hpp"
#include "neighbors/cpu/split-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {
namespace {

/// One thread finishes a range of so many points, within its cache.
constexpr int kTaskShift = 13;
constexpr Int64 kTaskPoints = Int64{1} << kTaskShift;

template <class T>
class Builder {
 public:
  /// Ranges of at most `finest` points stay in any order.
  Builder(cpu::Context& context, const PointSet& points, const TreeLayout& layout, const Tree& tree,
          Int64 finest)
      : context_(context),
        points_(points),
        layout_(layout),
        dimension_(points.space.dimension),
        finest_(finest),
        spare_(context.allocate(points.space.dtype, tree.coordinates.shape())),
        planes_{{tree.coordinates.mutable_data<T>(), layout.plane_stride},
                {spare_.mutable_data<T>(), layout.plane_stride}} {}

  void order_points() {
    const bool all_valid = load();
    std::vector<Range> ranges;
    for (Int64 cloud = 0; cloud < points_.clouds.count; ++cloud) {
      const Range whole{layout_.first_place(cloud), points_.clouds.size(cloud), 0};
      ranges.push_back(all_valid ? whole : without_invalid(whole));
    }
    // The upper levels go one by one, so that each has as many tasks as it can.
    while (!ranges.empty()) {
      const auto is_large = [](const Range& range) { return range.count > kTaskPoints; };
      const auto small = std::ranges::partition(ranges, is_large);
      finish_all({small.begin(), small.end()});
      ranges.erase(small.begin(), small.end());
      ranges = split_all(ranges);
    }
  }

 private:
  struct Range {
    Int64 first;
    Int64 count;
    /// Which set of planes holds it.
    int side;
  };

  bool load() {
    std::atomic<bool> all_valid = true;
    for_each_block(
        context_, points_.clouds, kTaskShift, [&](Int64 cloud, Int64 first, Int64 count) {
          const T* const rows =
              points_.rows.data<T>() + (points_.clouds.start(cloud) + first) * dimension_;
          const Planes<T> to = planes_[0] + (layout_.first_place(cloud) + first);
          const Int64 width = round_up(count, kLeaf);
          if (!fill_planes(rows, dimension_, count, width, to.first, to.stride)) all_valid = false;
          for (Int64 at = 0; at < width; ++at) {
            to[dimension_][at] =
                std::bit_cast<T>(static_cast<Id<T>>(at < count ? first + at : kNobody));
          }
        });
    return all_valid;
  }

  /// Moves the invalid points to the end, without their indices, and returns the others.
  Range without_invalid(Range range) {
    const Planes<T> points = planes_[0] + range.first;
    Int64 valid = 0;
    for (Int64 at = 0; at < range.count; ++at) {
      if (points[0][at] == kInfinity<T>) continue;
      for (int plane = 0; plane <= dimension_; ++plane) points[plane][valid] = points[plane][at];
      ++valid;
    }
    for (int plane = 0; plane <= dimension_; ++plane) {
      std::fill(points[plane] + valid, points[plane] + range.count,
                plane < dimension_ ? kInfinity<T> : std::bit_cast<T>(Id<T>{kNobody}));
    }
    return {range.first, valid, 0};
  }

  std::array<Range, 2> split(Splitter<T>& splitter, const Range& range) const {
    const auto left =
        static_cast<Int64>(std::bit_floor(static_cast<std::uint64_t>(range.count - 1)));
    const int side = 1 - range.side;
    splitter.split(planes_[range.side] + range.first, planes_[side] + range.first, range.count,
                   left);
    return {{{range.first, left, side}, {range.first + left, range.count - left, side}}};
  }

  [[nodiscard]] std::vector<Range> split_all(const std::vector<Range>& ranges) const {
    std::vector<Range> halves(2 * ranges.size());
    context_.parallel_for(std::ssize(ranges), 1, [&](Int64 begin, Int64 end) {
      const auto own = std::span(ranges).subspan(begin, end - begin);
      Splitter<T> splitter(dimension_, std::ranges::max(own, {}, &Range::count).count);
      for (Int64 at = begin; at < end; ++at)
        std::ranges::copy(split(splitter, ranges[at]), &halves[2 * at]);
    });
    return halves;
  }

  void finish_all(std::span<const Range> ranges) const {
    const Int64 grain = ceil_div(kTaskPoints, points_.largest_cloud);
    context_.parallel_for(std::ssize(ranges), grain, [&](Int64 begin, Int64 end) {
      Splitter<T> splitter(dimension_, std::min(kTaskPoints, points_.largest_cloud));
      for (Int64 at = begin; at < end; ++at) finish(splitter, ranges[at]);
    });
  }

  void finish(Splitter<T>& splitter, const Range& range) const {
    if (range.count > finest_) {
      for (const Range& half : split(splitter, range)) finish(splitter, half);
    } else if (range.side == 1) {
      for (int plane = 0; plane <= dimension_; ++plane) {
        std::copy_n(planes_[1][plane] + range.first, range.count, planes_[0][plane] + range.first);
      }
    }
  }

  cpu::Context& context_;
  const PointSet& points_;
  const TreeLayout& layout_;
  int dimension_;
  Int64 finest_;
  Array spare_;
  Planes<T> planes_[2];
};

void fill_tree(cpu::Context& context, const PointSet& points, const TreeLayout& layout,
               const Tree& tree, Int64 finest) {
  visit_real(points.space.dtype, [&]<class T>(T) {
    Builder<T>(context, points, layout, tree, finest).order_points();
    bound_nodes<T>(context, points, layout, tree);
  });
}

}  // namespace
}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numkiln::neighbors {
namespace {

HWY_EXPORT(fill_tree);

}  // namespace

Tree build_tree(cpu::Context& context, const PointSet& points, double queries) {
  const TreeLayout layout(points);
  const Space& space = points.space;
  const DType id_type = space.dtype == DType::kFloat32 ? DType::kInt32 : DType::kInt64;
  Tree tree;
  // The last vector of the last plane may be read past its end.
  tree.coordinates =
      context.allocate(space.dtype, {(space.dimension + 1) * layout.plane_stride + kLeaf});
  tree.boxes = context.allocate(space.dtype, {layout.nodes, 2, space.dimension, TreeLayout::kFan});
  tree.least_indices = context.allocate(id_type, {layout.nodes, TreeLayout::kFan});
  const Int64 finest = finest_range(space, static_cast<double>(points.largest_cloud), queries);
  tree.is_coarse = finest > kLeaf;
  HWY_DYNAMIC_DISPATCH(fill_tree)(context, points, layout, tree, finest);
  return tree;
}

}  // namespace numkiln::neighbors
#endif
