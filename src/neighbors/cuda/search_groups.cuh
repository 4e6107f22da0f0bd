#pragma once

// The end of a scan, a query to a warp. The least key or score of a group bounds its points, as a
// box does in a tree. The warp measures the most promising groups, a point to a lane, until the
// bound of the next rules it out. Without minima, it measures the whole cloud.

#include "neighbors/cuda/keys.cuh"
#include "neighbors/cuda/lists.cuh"

namespace numkiln::neighbors {

inline constexpr auto kMinima = static_cast<Minima>(constants::kMinima);
inline constexpr bool kFilters = kMinima == Minima::kScores;
/// The coordinates in one load.
inline constexpr int kPack = constants::kPack;

/// Measures the points of one cloud for one query.
struct Measure {
  const Request& request;
  const T* cloud;
  unsigned points;
  const Query& query;
  unsigned self;
  List& list;

  __forceinline__ void operator()(unsigned begin, unsigned end) const {
    // With few coordinates, several leaves are loaded together to hide the wait.
    constexpr int kLeaves = kDimension <= 4 ? 4 : kDimension <= 16 ? 2 : 1;
    end = min(end, points);
    for (unsigned first = begin; first < end; first += kLeaves * kLeaf) {
      Bits keys[kLeaves];
#pragma unroll
      for (int leaf = 0; leaf < kLeaves; ++leaf) {
        const unsigned index = first + leaf * kLeaf + lane_index();
        keys[leaf] = key_of(min(index, end - 1));
        if (index >= end || index == self) keys[leaf] = ~Bits{0};
      }
#pragma unroll 1
      for (int leaf = 0; leaf < kLeaves; ++leaf) {
        list.offer({first + leaf * kLeaf + lane_index(), keys[0]});
#pragma unroll
        for (int next = 1; next < kLeaves; ++next) keys[next - 1] = keys[next];
      }
    }
  }

 private:
  struct alignas(kPack * sizeof(T)) Pack {
    T coordinates[kPack];
  };

  __forceinline__ Bits key_of(unsigned index) const {
    const T* const row = cloud + Int64{index} * kDimension;
    T key = 0;
#pragma unroll 16
    for (int first = 0; first < kDimension; first += kPack) {
      const Pack pack = *reinterpret_cast<const Pack*>(row + first);
#pragma unroll
      for (int at = 0; at < kPack; ++at) {
        key = add_axis(key, query[first + at], pack.coordinates[at], edge_of(request, first + at));
      }
    }
    // An infinite key may be that of a valid point far away.
    return is_finite(key) || is_valid(row) ? device::ordered_bits(key) : ~Bits{0};
  }
};

/// The minima of one query.
class Groups {
 public:
  using Stored = device::Element<'f', kFilters ? sizeof(float) : sizeof(T)>;
  using Key = decltype(device::ordered_bits(Stored{}));
  using Group = Entry<Key>;

  __forceinline__ Groups(const ScanStep& step, Int64 run, Int64 query, const Measure& measure)
      : step_(step),
        measure_(measure),
        minima_(static_cast<const Stored*>(step.minima) +
                (query - measure.request.first) * step.row_length),
        count_(((measure.points - 1) >> step.group_shift) + 1) {
    if constexpr (kFilters) {
      const Ranges& runs = measure.request.runs;
      const Int64 slot = runs.first_slot(run, kQueryBlockShift) - step.queries.first_slot;
      half_norm_ =
          step.queries.half_norms[slot * (1 << kQueryBlockShift) + query - runs.start(run)];
    }
  }

  /// Returns false if the filter lets so many groups through that the keys would be quicker.
  __forceinline__ bool measure_best(int wanted) const {
    const Int64 budget = Int64{wanted} + wanted / 2 + kSpareGroups;
    Int64 visited = 0;
    Group floor{0, 0};
    for (int width = min(wanted, kWarpSize / 2 - 1) * 2 + 2;; width = kWarpSize) {
      Group bar = this->bar();
      const Group best = least_from(floor, width, bar.key);
      for (int rank = 0; rank < width; ++rank) {
        floor = best.in_lane(rank);
        if (floor.index == kNobody || !(floor < bar)) return true;
        visit(floor.index);
        bar = this->bar();
      }
      measure_.list.settle();
      ++floor.index;
      visited += width;
      if (kFilters && visited >= budget) return false;
    }
  }

  /// For a list whose worst does not tighten, the order does not matter.
  __forceinline__ void measure_all_passing() const {
    const Group bar = this->bar();
    for (unsigned first = 0; first < count_; first += kWarpSize) {
      unsigned passing = __ballot_sync(kWholeWarp, at(first + lane_index()) < bar);
      for (; passing != 0; passing &= passing - 1) {
        if (measure_.list.worst().index == 0) return;
        visit(first + __ffs(passing) - 1);
      }
    }
  }

 private:
  static constexpr int kSpareGroups = 30;
  static constexpr int kLoadsAtOnce = 8;

  __forceinline__ Group at(unsigned group) const {
    if (group >= count_) return Group::never();
    const Stored least = __ldg(minima_ + group);
    if constexpr (kFilters) {
      return {group, signed_order(static_cast<float>(least))};
    } else {
      return {group, device::ordered_bits(least)};
    }
  }

  /// Only groups below this can hold a point that the list would take.
  __forceinline__ Group bar() const {
    const Candidate worst = measure_.list.worst();
    if constexpr (kFilters) {
      const double cutoff = step_.margin.cutoff(
          from_bits(worst.key), __ldg(static_cast<const T*>(step_.frame) + kDimension), half_norm_,
          [](double x) { return sqrt(x); });
      return {kNobody, signed_order(__double2float_ru(cutoff))};
    } else {
      return {(worst.index >> step_.group_shift) + 1, static_cast<Key>(worst.key)};
    }
  }

  /// In each lane, the group of that rank among those from `floor` up to `limit`.
  __forceinline__ Group least_from(Group floor, int width, Key limit) const {
    LaneList<Key> best(width, limit);
    for (unsigned first = 0; first < count_; first += kLoadsAtOnce * kWarpSize) {
      Key keys[kLoadsAtOnce];
      unsigned promising = 0;
#pragma unroll
      for (int turn = 0; turn < kLoadsAtOnce; ++turn) {
        const Group group = at(first + turn * kWarpSize + lane_index());
        keys[turn] = group.key;
        if (!(group < floor) && group < best.worst()) promising |= 1U << turn;
      }
      // Each lane offers its own in any order, so that few turns are needed.
      while (__any_sync(kWholeWarp, promising != 0)) {
        const int turn = __ffs(promising) - 1;
        Group group = Group::never();
#pragma unroll
        for (int which = 0; which < kLoadsAtOnce; ++which) {
          if (which == turn) group = {first + which * kWarpSize + lane_index(), keys[which]};
        }
        best.offer(group);
        promising &= promising - 1;
      }
    }
    return best.own();
  }

  __forceinline__ void visit(unsigned group) const {
    measure_(group << step_.group_shift, (group + 1) << step_.group_shift);
  }

  const ScanStep& step_;
  const Measure& measure_;
  const Stored* minima_;
  unsigned count_;
  float half_norm_ = 0;
};

}  // namespace numkiln::neighbors

extern "C" __global__ void __launch_bounds__(numkiln::neighbors::kSmallBlock)
    search_groups(const __grid_constant__ numkiln::neighbors::ScanStep step) {
  using namespace numkiln::neighbors;
  const Request& request = step.answering.request;
  for_each_query(step.answering, [&](Int64 run, Int64 number) {
    if (!kFilters && step.deferred != nullptr && step.deferred[number - request.first] == 0) return;
    const Assignment assignment = request.assignment(run, number);
    const Query query(static_cast<const T*>(request.queries) + number * kDimension, 1);
    List list(step.answering, assignment.wanted);
    const Measure measure{
        request,
        static_cast<const T*>(step.rows) + assignment.first_point * kDimension,
        static_cast<unsigned>(assignment.points),
        query,
        request.skips_self ? static_cast<unsigned>(number - assignment.first_point) : kNobody,
        list};
    bool done = true;
    if (assignment.wanted > 0 && query.is_valid()) {
      if constexpr (kMinima == Minima::kNone) {
        measure(0, measure.points);
      } else if constexpr (kList == ListKind::kCountOnly) {
        Groups(step, run, number, measure).measure_all_passing();
      } else {
        done = Groups(step, run, number, measure).measure_best(assignment.wanted);
      }
    }
    if (kFilters && lane_index() == 0) step.deferred[number - request.first] = done ? 0 : 1;
    if (done) list.deliver(request, assignment, number);
  });
}
