#pragma once

// The minima of one query, which bound its groups of points as the boxes of a tree do.

#include "neighbors/cuda/halves.cuh"
#include "neighbors/cuda/measure.cuh"

namespace numkiln::neighbors {

inline constexpr auto kMinima = static_cast<Minima>(constants::kMinima);
inline constexpr bool kFilters = kMinima == Minima::kScores || kMinima == Minima::kTwoScores;

/// Each way of measuring returns false if the filter lets so many groups through that the keys
/// would be quicker.
class Groups {
 public:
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
          *half_norm_of(step.queries, slot * (1 << kQueryBlockShift) + query - runs.start(run));
      scale_ = __ldg(static_cast<const T*>(step.frame) + kDimension);
    }
  }

  /// Measures whole groups, the best first, until the bound of the next rules it out.
  __forceinline__ bool measure_best_groups(int wanted) {
    return in_rounds(wanted, [&](Group best, int width) {
      for (int rank = 0; rank < width; ++rank) {
        const Group group = best.in_lane(rank);
        if (!(group < bar())) return;
        visit(group.index);
      }
    });
  }

  /// Measures only the best point of each group, 32 at a time. Then it measures the rest of the
  /// few groups whose second best still passes.
  __forceinline__ bool measure_best_points(int wanted) {
    return in_rounds(wanted,
                     [&](Group best, int width) {
                       const bool passes = lane_index() < width && best < bar();
                       measure_.offer_each(passes ? best_point(best) : kNobody);
                     }) &&
           measure_passing(minima_ + step_.second_offset, budget_for(wanted));
  }

  /// For a list whose worst does not tighten, the order does not matter.
  __forceinline__ void measure_all_passing() { measure_passing(minima_, count_); }

 private:
  using Stored = device::Element<'f', kFilters ? sizeof(float) : sizeof(T)>;
  using Key = decltype(device::ordered_bits(Stored{}));
  using Group = Entry<Key>;

  static constexpr Key kNever = ~Key{0};
  static constexpr int kSpareGroups = 30;

  /// What one load gives a lane, and how many loads hide the wait for them.
  static constexpr int kInLoad = 16 / sizeof(Stored);
  static constexpr int kLoads = 4;
  struct alignas(16) Loaded {
    Stored minima[kInLoad];
  };

  static __forceinline__ Int64 budget_for(int wanted) {
    return Int64{wanted} + wanted / 2 + kSpareGroups;
  }

  static __forceinline__ Key key_of(Stored least) {
    if constexpr (kFilters) {
      return signed_order(static_cast<float>(least));
    } else {
      return device::ordered_bits(least);
    }
  }

  __forceinline__ unsigned best_point(Group group) const {
    const unsigned bits = __float_as_uint(from_signed_order(static_cast<unsigned>(group.key)));
    return group.index << step_.group_shift | (bits & ((1U << step_.group_shift) - 1));
  }

  /// Only groups below this can hold a point that the list would take.
  __forceinline__ Group bar() {
    const Candidate worst = measure_.list.worst();
    if constexpr (!kFilters) {
      return {min((worst.index >> step_.group_shift) + 1, count_), static_cast<Key>(worst.key)};
    } else {
      if (worst.key != key_of_cutoff_) {
        key_of_cutoff_ = worst.key;
        cutoff_ = signed_order(__double2float_ru(step_.margin.cutoff(
            from_bits(worst.key), scale_, half_norm_, [](double x) { return sqrt(x); })));
      }
      return {count_, cutoff_};
    }
  }

  /// Hands `take` the next best groups, one in each of `width` lanes, until no more can matter.
  template <class Take>
  __forceinline__ bool in_rounds(int wanted, const Take& take) {
    Group floor{0, 0};
    Int64 taken = 0;
    for (int width = min(wanted, kWarpSize - 7) + 7;; width = kWarpSize) {
      const Group best = least_from(floor, width, bar().key);
      take(best.index < count_ ? best : Group::never(), width);
      measure_.list.tighten();
      floor = best.in_lane(width - 1);
      if (floor.index >= count_ || !(floor < bar())) return true;
      ++floor.index;
      taken += width;
      if (kFilters && taken >= budget_for(wanted)) return false;
    }
  }

  /// In each lane, the group of that rank among those from `floor` up to `limit`.
  __forceinline__ Group least_from(Group floor, int width, Key limit) const {
    LaneList<Key> best(width, limit);
    for (unsigned first = lane_index() * kInLoad; first - lane_index() * kInLoad < count_;
         first += kLoads * kInLoad * kWarpSize) {
      const auto group_at = [&](int at) {
        return first + at / kInLoad * kInLoad * kWarpSize + at % kInLoad;
      };
      Loaded loaded[kLoads];
#pragma unroll
      for (int load = 0; load < kLoads; ++load) {
        const unsigned group = group_at(load * kInLoad);
        loaded[load] = *reinterpret_cast<const Loaded*>(minima_ + (group < count_ ? group : 0));
      }
      Key keys[kLoads * kInLoad];
#pragma unroll
      for (int at = 0; at < kLoads * kInLoad; ++at) {
        const Group group{group_at(at), key_of(loaded[at / kInLoad].minima[at % kInLoad])};
        keys[at] = group.index < count_ && !(group < floor) ? group.key : kNever;
      }
      // Each lane offers its least, until no lane has one that the list would take.
      while (true) {
        Key least = kNever;
#pragma unroll
        for (const Key key : keys) least = min(least, key);
        if (!__any_sync(kWholeWarp, least <= best.worst().key)) break;
        int place = 0;
#pragma unroll
        for (int at = kLoads * kInLoad - 1; at >= 0; --at) place = keys[at] == least ? at : place;
        const Group group{group_at(place), least};
        if (!__any_sync(kWholeWarp, group < best.worst())) break;
        best.offer(group);
#pragma unroll
        for (int at = 0; at < kLoads * kInLoad; ++at) keys[at] = at == place ? kNever : keys[at];
      }
    }
    return best.own();
  }

  /// Measures the groups whose entry in `bounds` passes, at most `budget`.
  __forceinline__ bool measure_passing(const Stored* bounds, Int64 budget) {
    constexpr int kAtOnce = 8;
    for (unsigned first = 0; first < count_; first += kAtOnce * kWarpSize) {
      const Group bar = this->bar();
      unsigned passing = 0;
#pragma unroll
      for (int turn = 0; turn < kAtOnce; ++turn) {
        const unsigned group = first + turn * kWarpSize + lane_index();
        const Key key = key_of(__ldg(bounds + min(group, count_ - 1)));
        if (group < count_ && Group{group, key} < bar) passing |= 1U << turn;
      }
      for (unsigned lanes; (lanes = __ballot_sync(kWholeWarp, passing != 0)) != 0;) {
        if (kList == ListKind::kCountOnly && measure_.list.worst().index == 0) return true;
        if (--budget < 0) return false;
        const int lane = __ffs(lanes) - 1;
        visit(first + (__ffs(from_lane(passing, lane)) - 1) * kWarpSize + lane);
        if (lane_index() == lane) passing &= passing - 1;
      }
    }
    return true;
  }

  __forceinline__ void visit(unsigned group) const {
    const unsigned offered = kMinima == Minima::kTwoScores
                                 ? best_point({group, key_of(__ldg(minima_ + group))})
                                 : kNobody;
    measure_.offer_range(group << step_.group_shift, (group + 1) << step_.group_shift, offered);
  }

  const ScanStep& step_;
  const Measure& measure_;
  const Stored* minima_;
  unsigned count_;

  // For the filter.
  float half_norm_ = 0;
  T scale_ = 1;
  Bits key_of_cutoff_ = ~Bits{0};
  unsigned cutoff_ = 0;
};

}  // namespace numkiln::neighbors
