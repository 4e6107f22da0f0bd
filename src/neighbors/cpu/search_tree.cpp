// Searches a tree on the CPU. A thread takes one query at a time. The lanes of a vector hold the
// boxes of a node or the points of a leaf, and the nearest child is entered first.

#include <atomic>
#include <bit>
#include <memory>
#include <vector>

#include "core/interrupt.hpp"
#include "neighbors/cpu/tree_layout.hpp"
#include "runtime/cpu/context.hpp"
#include "runtime/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neighbors/cpu/search_tree.cpp"
#include <hwy/foreach_target.h>

#include "neighbors/cpu/nearest-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {
namespace {

constexpr int kFan = TreeLayout::kFan;

/// `Dimension` is 0 if it is known only at run time.
template <class KeysOfSpace, int Dimension>
class Walker {
 public:
  using T = typename KeysOfSpace::T;

  Walker(KeysOfSpace keys, const PointSet& points, const Tree& tree, const Request& request)
      : keys_(keys),
        points_(points),
        request_(request),
        layout_(points),
        planes_(tree.coordinates.data<T>()),
        boxes_(tree.boxes.data<T>()),
        least_(tree.least_indices.data<Id<T>>()),
        is_coarse_(tree.is_coarse),
        own_row_(dimension()) {
    const Int64 capacity =
        Nearest<T>::capacity(request, std::min(request.k, points.largest_cloud), kLeaf);
    list_keys_ = std::make_unique_for_overwrite<T[]>(capacity);
    list_ids_ = std::make_unique_for_overwrite<Id<T>[]>(capacity);
  }

  void search(Int64 begin, Int64 end) {
    for (Int64 run = request_.runs.range_of_row(begin); begin < end; ++run) {
      enter(request_.assignment(run, begin));
      for (const Int64 stop = std::min(end, request_.runs.start(run + 1)); begin < stop; ++begin) {
        // In many dimensions, one query may visit every point.
        if (begin % 16 == 0 || dimension() > 8) check_interrupt();
        if (request_.queries == nullptr) {
          search_for_point(run, begin);
        } else {
          answer(run, begin, static_cast<const T*>(request_.queries) + begin * dimension(), -1);
        }
      }
    }
    if (request_.visits != nullptr) std::atomic_ref(*request_.visits) += visits_;
  }

 private:
  using V = hn::Vec<Reals<T>>;
  static constexpr int kStep = kLanes<T>;

  [[nodiscard]] HWY_INLINE int dimension() const {
    return Dimension > 0 ? Dimension : points_.space.dimension;
  }

  void enter(const Assignment& assignment) {
    cloud_planes_ = planes_ + layout_.first_place(assignment.cloud);
    cloud_points_ = assignment.points;
    root_level_ = TreeLayout::root_level(assignment.points);
    for (int level = 0; level <= root_level_; ++level) {
      first_nodes_[level] = layout_.first_node(assignment.cloud, level);
    }
  }

  /// Answers for the point at this place in the tree, where its neighbours are in the cache. The
  /// tree has lost the invalid points, so those are answered by their place in the rows.
  void search_for_point(Int64 cloud, Int64 place) {
    const Int64 first = request_.clouds.start(cloud);
    const T* const point = cloud_planes_ + (place - first);
    const auto id = std::bit_cast<Id<T>>(point[dimension() * layout_.plane_stride]);
    if (id != kNobody) {
      for (int axis = 0; axis < dimension(); ++axis)
        own_row_[axis] = point[axis * layout_.plane_stride];
      answer(cloud, first + id, own_row_.data(), id);
    }
    const T* const row = points_.rows.data<T>() + place * dimension();
    if (!is_valid(row, dimension())) answer(cloud, place, row, -1);
  }

  void answer(Int64 run, Int64 query, const T* row, Id<T> self) {
    const Assignment assignment = request_.assignment(run, query);
    Nearest<T> nearest(request_, query, assignment.wanted, self, list_keys_.get(), list_ids_.get(),
                       scratch_);
    if (!nearest.is_closed() && is_valid(row, dimension()))
      visit_node(root_level_, 0, row, nearest);
    nearest.deliver(request_, assignment, query);
  }

  void visit_node(int level, Int64 node, const T* query, Nearest<T>& nearest) {
    const Reals<T> d;
    const Ids<T> di;
    constexpr int kVectors = kFan / kStep;
    ++visits_;
    if (level == 0 && is_coarse_) return visit_all_leaves(node, query, nearest);
    const Int64 slot = first_nodes_[level] + node;
    const T* const low = boxes_ + slot * 2 * dimension() * kFan;
    const T* const high = low + dimension() * kFan;

    // A child's number replaces the last bits of its bound, so that one minimum finds both.
    T bounds[kFan];
    hn::Vec<Ids<T>> waiting[kVectors];
    for (int v = 0; v < kVectors; ++v) {
      V bound = hn::Zero(d);
      for (int axis = 0; axis < dimension(); ++axis) {
        const int at = axis * kFan + v * kStep;
        bound = keys_.add_box(bound, hn::Set(d, query[axis]), hn::Load(d, low + at),
                              hn::Load(d, high + at), axis);
      }
      bound = hn::Abs(bound);
      hn::StoreU(bound, d, bounds + v * kStep);
      waiting[v] = hn::Or(hn::AndNot(hn::Set(di, kFan - 1), hn::BitCast(di, bound)),
                          hn::Iota(di, v * kStep));
    }

    while (true) {
      auto next = waiting[0];
      for (int v = 1; v < kVectors; ++v) next = hn::Min(next, waiting[v]);
      next = hn::MinOfLanes(di, next);
      const Id<T> code = hn::GetLane(next);
      if ((code & -kFan) > std::bit_cast<Id<T>>(nearest.worst_key())) return;
      for (auto& codes : waiting) {
        codes = hn::IfThenElse(hn::Eq(codes, next), hn::Set(di, hwy::LimitsMax<Id<T>>()), codes);
      }
      const Int64 child = code & (kFan - 1);
      if (!nearest.would_take(bounds[child], least_[slot * kFan + child])) continue;
      if (level == 0) {
        visit_leaf<true>(cloud_planes_ + (node * kFan + child) * kLeaf, query, nearest);
      } else {
        visit_node(level - 1, node * kFan + child, query, nearest);
      }
    }
  }

  void visit_all_leaves(Int64 node, const T* query, Nearest<T>& nearest) {
    const Int64 end = std::min((node + 1) * kFan * kLeaf, cloud_points_);
    for (Int64 first = node * kFan * kLeaf; first < end; first += kLeaf)
      visit_leaf<false>(cloud_planes_ + first, query, nearest);
  }

  /// `Promising`: whether some point is likely to be taken.
  template <bool Promising>
  HWY_INLINE void visit_leaf(const T* leaf, const T* query, Nearest<T>& nearest) {
    const Reals<T> d;
    constexpr int kVectors = std::min(kLeaf / kStep, 4);
    ++visits_;
    for (int first = 0; first < kLeaf; first += kVectors * kStep) {
      V keys[kVectors];
      for (V& key : keys) key = hn::Zero(d);
      const T* plane = leaf + first;
      for (int axis = 0; axis < dimension(); ++axis, plane += layout_.plane_stride) {
        const V coordinate = hn::Set(d, query[axis]);
        for (int v = 0; v < kVectors; ++v) {
          keys[v] = keys_.add(keys[v], coordinate, hn::Load(d, plane + v * kStep), axis);
        }
      }
      V least = keys[0];
      for (int v = 1; v < kVectors; ++v) least = hn::Min(least, keys[v]);
      if (Promising || !hn::AllFalse(d, hn::Le(least, hn::Set(d, nearest.worst_key()))))
        nearest.offer(keys, plane);
    }
    nearest.tidy();
  }

  KeysOfSpace keys_;
  const PointSet& points_;
  const Request& request_;
  TreeLayout layout_;
  const T* planes_;
  const T* boxes_;
  const Id<T>* least_;
  bool is_coarse_;

  Int64 visits_ = 0;

  // Of the current cloud.
  const T* cloud_planes_ = nullptr;
  Int64 cloud_points_ = 0;
  int root_level_ = 0;
  Int64 first_nodes_[TreeLayout::kMostLevels] = {};

  std::vector<T> own_row_;
  std::unique_ptr<T[]> list_keys_;
  std::unique_ptr<Id<T>[]> list_ids_;
  typename Nearest<T>::Scratch scratch_;
};

void search_range(const PointSet& points, const Tree& tree, const Request& request, Int64 begin,
                  Int64 end) {
  visit_keys(points.space, request.box, [&]<class K>(K keys) {
    if constexpr (std::is_same_v<K, Keys<typename K::T, Norm::kSquares, false>>) {
      if (points.space.dimension == 3)
        return Walker<K, 3>(keys, points, tree, request).search(begin, end);
    }
    Walker<K, 0>(keys, points, tree, request).search(begin, end);
  });
}

}  // namespace
}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numkiln::neighbors {
namespace {

HWY_EXPORT(search_range);

/// Enough work in three dimensions to pay for another thread. Each further one doubles it.
constexpr Int64 kGrainQueries = 64;

}  // namespace

void search_tree(cpu::Context& context, const PointSet& points, const Tree& tree,
                 const Search& search) {
  const Request& request = search.request;
  const Int64 grain = kGrainQueries >> std::clamp(points.space.dimension - 3, 0, 6);
  context.parallel_for(request.end - request.first, grain, [&](Int64 begin, Int64 end) {
    HWY_DYNAMIC_DISPATCH(search_range)(points, tree, request, request.first + begin,
                                       request.first + end);
  });
}

}  // namespace numkiln::neighbors
#endif
