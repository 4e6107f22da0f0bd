#pragma once

// A key with its index, and the 32 least of them across the lanes of a warp.

#include "neighbors/cuda/numbers.cuh"

namespace numkiln::neighbors {

/// `Key` is unsigned, and orders as the real key does.
template <class Key>
struct alignas(2 * sizeof(Key)) Entry {
  unsigned index;
  Key key;

  /// Above every entry that a list takes.
  static __forceinline__ Entry never() { return {~0U, ~Key{0}}; }

  __forceinline__ bool operator<(const Entry& other) const {
    if constexpr (sizeof(Key) == sizeof(unsigned)) {
      return (device::UInt64{key} << 32 | index) < (device::UInt64{other.key} << 32 | other.index);
    } else {
      return key < other.key || (key == other.key && index < other.index);
    }
  }

  __forceinline__ Entry in_lane(int lane) const {
    return {from_lane(index, lane), from_lane(key, lane)};
  }
  __forceinline__ Entry across(int mask) const {
    return {__shfl_xor_sync(kWholeWarp, index, mask), __shfl_xor_sync(kWholeWarp, key, mask)};
  }
  __forceinline__ Entry in_lane_below() const {
    return {__shfl_up_sync(kWholeWarp, index, 1), __shfl_up_sync(kWholeWarp, key, 1)};
  }
};

/// Lane i holds the entry of rank i. The whole warp takes part in every call.
template <class Key>
class LaneList {
 public:
  /// It wants from 1 to 32 entries, with keys up to `limit`. Those not found are kNobody.
  __forceinline__ LaneList(int wanted, Key limit)
      : own_{kNobody, limit}, worst_(own_), last_(wanted - 1) {}

  __forceinline__ Entry<Key> own() const { return own_; }
  __forceinline__ Entry<Key> worst() const { return worst_; }

  /// One from each lane.
  __forceinline__ void offer(Entry<Key> entry) {
    unsigned takers = __ballot_sync(kWholeWarp, entry < worst_);
    if (takers == 0) return;
    if (__popc(takers) > kMostInserted) {
      merge(entry < worst_ ? entry : Entry<Key>{kNobody, worst_.key});
    } else {
      do {
        const int lane = 31 - __clz(takers);
        insert(entry.in_lane(lane));
        takers ^= 1U << lane;
      } while (takers != 0);
    }
    is_empty_ = false;
    worst_ = own_.in_lane(last_);
  }

 private:
  /// Sorting all 32 takes as long as inserting so many.
  static constexpr int kMostInserted = 8;

  __forceinline__ void insert(Entry<Key> entry) {
    const Entry<Key> below = own_.in_lane_below();
    if (entry < own_) own_ = lane_index() > 0 && entry < below ? below : entry;
  }

  /// One step of a bitonic network: the lane without the bit `upper` keeps the lesser.
  static __forceinline__ void exchange(Entry<Key>& entry, int mask, int upper) {
    const Entry<Key> other = entry.across(mask);
    if ((other < entry) == ((lane_index() & upper) == 0)) entry = other;
  }

  __forceinline__ void merge(Entry<Key> entry) {
#pragma unroll
    for (int size = 2; size <= kWarpSize; size *= 2) {
      exchange(entry, size - 1, size / 2);
#pragma unroll
      for (int step = size / 4; step > 0; step /= 2) exchange(entry, step, step);
    }
    if (is_empty_) {
      own_ = entry;
      return;
    }
    entry = entry.across(kWarpSize - 1);
    if (entry < own_) own_ = entry;
#pragma unroll
    for (int step = kWarpSize / 2; step > 0; step /= 2) exchange(own_, step, step);
  }

  Entry<Key> own_;
  Entry<Key> worst_;
  int last_;
  bool is_empty_ = true;
};

}  // namespace numkiln::neighbors
