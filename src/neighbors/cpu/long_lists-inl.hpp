// Selects and sorts in lists that are too long to rank. The standard algorithms would mispredict
// every other comparison, so they get only what is left: ties, and crowded buckets.

#if defined(NUMKILN_NEIGHBORS_CPU_LONG_LISTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_NEIGHBORS_CPU_LONG_LISTS_INL
#undef NUMKILN_NEIGHBORS_CPU_LONG_LISTS_INL
#else
#define NUMKILN_NEIGHBORS_CPU_LONG_LISTS_INL
#endif

#include <bit>
#include <numeric>
#include <utility>
#include <vector>

#include "neighbors/cpu/packing-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {

/// Entries in order of key, and then of id. Both arrays have room for a vector past the end.
template <class T>
class LongList {
 public:
  using Entry = std::pair<T, Id<T>>;
  struct Scratch {
    std::vector<Entry> entries;
    std::vector<Int64> bucket_starts;
  };

  LongList(T* keys, Id<T>* ids, Int64 count, Scratch& scratch)
      : keys_(keys), ids_(ids), count_(count), scratch_(scratch) {}

  /// Moves the `wanted` least to the front, with the greatest of them last.
  void select(Int64 wanted) {
    if (wanted < count_ && !keep_by_bisection(wanted)) {
      return rearrange(
          [&](auto& entries) { std::ranges::nth_element(entries, entries.begin() + wanted - 1); });
    }
    Int64 place = 0;
    for (Int64 at = 1; at < wanted; ++at) {
      if (keys_[at] >= keys_[place] && entry(at) > entry(place)) [[unlikely]]
        place = at;
    }
    std::swap(keys_[place], keys_[wanted - 1]);
    std::swap(ids_[place], ids_[wanted - 1]);
  }

  /// Spreads the entries over as many buckets, so that few are left out of order.
  void sort() {
    const auto [least, greatest] = extremes();
    const T scale = static_cast<T>(count_) / (greatest - least);
    if (!(scale > 0 && scale < kInfinity<T>)) return rearrange(std::ranges::sort);
    const auto bucket_of = [&, least = least](Int64 at) {
      return std::min(static_cast<Int64>((keys_[at] - least) * scale), count_ - 1);
    };
    auto& [entries, starts] = scratch_;
    starts.assign(count_ + 1, 0);
    for (Int64 at = 0; at < count_; ++at) ++starts[bucket_of(at)];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    entries.resize(count_);
    for (Int64 at = 0; at < count_; ++at) entries[--starts[bucket_of(at)]] = entry(at);
    for (Int64 bucket = 0; bucket < count_; ++bucket) {
      if (starts[bucket + 1] - starts[bucket] > kCrowded)
        std::sort(entries.begin() + starts[bucket], entries.begin() + starts[bucket + 1]);
    }
    for (Int64 at = 0; at < count_; ++at) insert(entries[at], at);
  }

 private:
  /// Up to so many in a bucket, inserting each is quicker than a sort.
  static constexpr Int64 kCrowded = 24;

  [[nodiscard]] Entry entry(Int64 at) const { return {keys_[at], ids_[at]}; }

  /// Among the `end` that are in order already.
  HWY_INLINE void insert(Entry next, Int64 end) {
    for (; end > 0 && next.first <= keys_[end - 1] && next < entry(end - 1); --end)
      std::tie(keys_[end], ids_[end]) = entry(end - 1);
    std::tie(keys_[end], ids_[end]) = next;
  }

  /// Overwrites the room past the end.
  std::pair<T, T> extremes() {
    const Reals<T> d;
    auto least = hn::Set(d, keys_[0]);
    auto greatest = least;
    hn::StoreU(least, d, keys_ + count_);
    for (Int64 at = 0; at < count_; at += kLanes<T>) {
      least = hn::Min(least, hn::LoadU(d, keys_ + at));
      greatest = hn::Max(greatest, hn::LoadU(d, keys_ + at));
    }
    return {hn::GetLane(least_of_lanes(least)), hn::GetLane(greatest_of_lanes(greatest))};
  }

  /// Keys are not negative, so their bits order as they do.
  [[nodiscard]] HWY_INLINE hn::Mask<Ids<T>> below(Int64 at, Id<T> bits) const {
    const Ids<T> di;
    return hn::Lt(hn::BitCast(di, hn::LoadU(Reals<T>(), keys_ + at)), hn::Set(di, bits));
  }

  [[nodiscard]] Int64 count_below(Id<T> bits) const {
    const Ids<T> di;
    auto counts = hn::Zero(di);
    for (Int64 at = 0; at < count_; at += kLanes<T>)
      counts = hn::Sub(counts, hn::VecFromMask(di, below(at, bits)));
    return hn::GetLane(hn::SumOfLanes(di, counts));
  }

  void keep_below(Id<T> bits) {
    const Reals<T> d;
    const Ids<T> di;
    for (Int64 at = 0, kept = 0; at < count_; at += kLanes<T>) {
      const auto keeps = below(at, bits);
      const auto pack = packer<T>(hn::RebindMask(d, keeps));
      hn::StoreU(pack(hn::LoadU(d, keys_ + at)), d, keys_ + kept);
      hn::StoreU(hn::BitCast(di, pack(hn::BitCast(d, hn::LoadU(di, ids_ + at)))), di, ids_ + kept);
      kept += static_cast<Int64>(hn::CountTrue(di, keeps));
    }
  }

  /// False, with nothing moved, if the cut falls between equal keys.
  bool keep_by_bisection(Int64 wanted) {
    const auto [least, greatest] = extremes();
    hn::StoreU(hn::Set(Reals<T>(), kInfinity<T>), Reals<T>(), keys_ + count_);
    // Too few lie below `low`, and too many below `high`.
    auto low = std::bit_cast<Id<T>>(least);
    auto high = std::bit_cast<Id<T>>(greatest) + 1;
    while (high - low > 1) {
      const Id<T> middle = std::midpoint(low, high);
      const Int64 found = count_below(middle);
      if (found == wanted) {
        keep_below(middle);
        return true;
      }
      (found < wanted ? low : high) = middle;
    }
    return false;
  }

  template <class Algorithm>
  void rearrange(const Algorithm& algorithm) {
    std::vector<Entry>& entries = scratch_.entries;
    entries.resize(count_);
    for (Int64 at = 0; at < count_; ++at) entries[at] = entry(at);
    algorithm(entries);
    for (Int64 at = 0; at < count_; ++at) std::tie(keys_[at], ids_[at]) = entries[at];
  }

  T* keys_;
  Id<T>* ids_;
  Int64 count_;
  Scratch& scratch_;
};

}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
