// The nearest points that one query has met so far.
//
// Points that beat the worst one are appended a vector at a time. Only now and then is the list cut
// back and the worst renewed, which costs less than inserting each point in its place.

#if defined(NUMKILN_NEIGHBORS_CPU_NEAREST_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_NEIGHBORS_CPU_NEAREST_INL
#undef NUMKILN_NEIGHBORS_CPU_NEAREST_INL
#else
#define NUMKILN_NEIGHBORS_CPU_NEAREST_INL
#endif

#include <atomic>
#include <utility>

#include "neighbors/cpu/finish.hpp"
#include "neighbors/cpu/long_lists-inl.hpp"
#include "neighbors/cpu/ranks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {

template <class T>
class Nearest {
 public:
  using V = hn::Vec<Reals<T>>;
  using Scratch = typename LongList<T>::Scratch;

  /// The elements that a list needs for its keys, and again for its ids, if `burst` points may be
  /// offered before `tidy` is called.
  static Int64 capacity(const Request& request, Int64 wanted, Int64 burst) {
    return (request.counts != nullptr ? 0 : 2 * wanted) + burst + kLanes<T>;
  }

  /// `self` is no neighbour. Long lists are sorted in `scratch`, which a thread's lists may share.
  Nearest(const Request& request, Int64 query, int wanted, Id<T> self, T* keys, Id<T>* ids,
          Scratch& scratch)
      : keys_(keys),
        ids_(ids),
        scratch_(&scratch),
        wanted_(wanted),
        due_(request.counts != nullptr ? 1 : wanted),
        worst_key_(wanted > 0 ? request.limit_of<T>(query) : kClosed),
        self_(self),
        only_counts_(request.counts != nullptr) {}

  [[nodiscard]] T worst_key() const { return worst_key_; }
  [[nodiscard]] bool is_closed() const { return worst_key_ < 0; }
  /// How many of the least keys that are offered next fill a list that has had none. Else 0.
  [[nodiscard]] Int64 needed_to_fill() const {
    return only_counts_ || count_ > 0 ? 0 : wanted_ + (self_ >= 0 ? 1 : 0);
  }

  [[nodiscard]] HWY_INLINE bool would_take(T key, Id<T> id) const {
    return key < worst_key_ || (key == worst_key_ && id < worst_id_);
  }

  /// Takes nothing more.
  void close() { worst_key_ = kClosed; }

  HWY_INLINE void offer(V keys, hn::Vec<Ids<T>> ids) {
    const Reals<T> d;
    const Ids<T> di;
    // Keys are not negative, so their bits order as they do; a lower id wins by raising the bar.
    const auto bar = hn::Sub(hn::BitCast(di, hn::Set(d, worst_key_)),
                             hn::VecFromMask(di, hn::Lt(ids, hn::Set(di, worst_id_))));
    const auto taken =
        hn::AndNot(hn::Eq(ids, hn::Set(di, self_)), hn::Lt(hn::BitCast(di, keys), bar));
    const auto pack = packer<T>(hn::RebindMask(d, taken));
    hn::StoreU(pack(keys), d, keys_ + count_);
    hn::StoreU(hn::BitCast(di, pack(hn::BitCast(d, ids))), di, ids_ + count_);
    count_ += static_cast<Int64>(hn::CountTrue(di, taken));
  }

  /// The same for several vectors. For one neighbour, it needs no list.
  template <int Vectors>
  HWY_INLINE void offer(V (&keys)[Vectors], const T* id_bits) {
    const Reals<T> d;
    const Ids<T> di;
    const auto ids = [&](int v)
                         HWY_ATTR { return hn::BitCast(di, hn::Load(d, id_bits + v * kLanes<T>)); };
    if (wanted_ > 1 || only_counts_ || self_ >= 0) {
      for (int v = 0; v < Vectors; ++v) offer(keys[v], ids(v));
      return;
    }
    V least = keys[0];
    for (int v = 1; v < Vectors; ++v) least = hn::Min(least, keys[v]);
    // A minimum over the lanes takes long, and most leaves after the first have nothing nearer.
    if (hn::AllFalse(d, hn::Le(least, hn::Set(d, worst_key_)))) return;
    least = least_of_lanes(least);
    auto id = hn::Set(di, kNobody);
    for (int v = 0; v < Vectors; ++v) {
      id = hn::IfThenElse(hn::RebindMask(di, hn::Eq(keys[v], least)), hn::Min(id, ids(v)), id);
    }
    offer_one(hn::GetLane(least), hn::GetLane(hn::MinOfLanes(di, id)));
  }

  /// Tidies too.
  HWY_INLINE void offer_one(T key, Id<T> id) {
    if (!would_take(key, id) || id == self_) return;
    if (wanted_ == 1 && !only_counts_) {
      keys_[0] = worst_key_ = key;
      ids_[0] = worst_id_ = id;
      settled_ = count_ = 1;
      return;
    }
    keys_[count_] = key;
    ids_[count_++] = id;
    tidy();
  }

  HWY_INLINE void tidy() {
    if (count_ >= due_) settle();
  }

  /// Takes what a list for the same query has found among other points.
  void absorb(Nearest& other) {
    other.settle();
    tally_ += other.tally_;
    for (Int64 at = 0; at < other.count_; ++at) offer_one(other.keys_[at], other.ids_[at]);
  }

  void deliver(const Request& request, const Assignment& assignment, Int64 query) {
    settle();
    if (only_counts_) return deliver_count(request, query);
    if (!is_sorted_) as_long_list().sort();
    T* const distances = static_cast<T*>(request.distances) + assignment.first_result;
    Int64* const indices = request.indices + assignment.first_result;
    const Int64 base = request.global_indices ? assignment.first_point : 0;
    Int64 at = 0;
    for (; request.finish == Finish::kRoot && at + kLanes<T> <= count_; at += kLanes<T>) {
      hn::StoreU(hn::Sqrt(hn::LoadU(Reals<T>(), keys_ + at)), Reals<T>(), distances + at);
    }
    for (; at < count_; ++at) distances[at] = distance_of(keys_[at], request.finish);
    std::transform(ids_, ids_ + count_, indices, [base](Id<T> id) { return base + id; });
    for (at = 0; request.renumbering != nullptr && at < count_; ++at)
      indices[at] = request.renumbering[indices[at]];
    for (at = count_; at < assignment.results; ++at) {
      distances[at] = kInfinity<T>;
      indices[at] = -1;
    }
  }

  /// Cuts the list back to what is wanted, and renews the worst.
  HWY_INLINE void settle() {
    if (count_ != settled_) cut_back();
  }

 private:
  /// Below every key, as a number and as bits.
  static constexpr T kClosed = -1;

  HWY_NOINLINE void cut_back() {
    if (only_counts_) {
      tally_ += std::exchange(count_, 0);
      if (tally_ >= wanted_) close();
      return;
    }
    if (wanted_ == 1) {
      keep_nearest();
    } else if (count_ <= kMostRanked<T>) {
      sort_short_list();
    } else {
      is_sorted_ = false;
      if (count_ >= wanted_) as_long_list().select(wanted_);
    }
    settled_ = count_ = std::min(count_, wanted_);
    if (count_ < wanted_) return;
    worst_key_ = keys_[count_ - 1];
    worst_id_ = ids_[count_ - 1];
    due_ = 2 * wanted_;
  }

  void deliver_count(const Request& request, Int64 query) const {
    const Int64 count = request.counts[query] = std::min(tally_, wanted_);
    const std::atomic_ref longest(*request.longest);
    for (Int64 seen = longest; seen < count && !longest.compare_exchange_weak(seen, count);) {
    }
  }

  void keep_nearest() {
    const Reals<T> d;
    const Ids<T> di;
    hn::StoreU(hn::Set(d, kInfinity<T>), d, keys_ + count_);
    hn::StoreU(hn::Set(di, kNobody), di, ids_ + count_);
    auto key = hn::Set(d, kInfinity<T>);
    for (Int64 at = 0; at < count_; at += kLanes<T>) key = hn::Min(key, hn::LoadU(d, keys_ + at));
    key = least_of_lanes(key);
    auto id = hn::Set(di, kNobody);
    for (Int64 at = 0; at < count_; at += kLanes<T>) {
      const auto ties = hn::RebindMask(di, hn::Eq(hn::LoadU(d, keys_ + at), key));
      id = hn::IfThenElse(ties, hn::Min(id, hn::LoadU(di, ids_ + at)), id);
    }
    keys_[0] = hn::GetLane(key);
    ids_[0] = hn::GetLane(hn::MinOfLanes(di, id));
  }

  void sort_short_list() {
    const auto count = static_cast<int>(count_);
    Id<T> ranks[kMostRanked<T>];
    T keys[kMostRanked<T>];
    Id<T> ids[kMostRanked<T>];
    rank<false>(keys_, ids_, count, ranks);
    // Ties share a rank, which the sum gives away.
    Id<T> sum = 0;
    for (int at = 0; at < count; ++at) sum += ranks[at];
    if (2 * sum != count * (count - 1)) rank<true>(keys_, ids_, count, ranks);
    for (int at = 0; at < count; at += kLanes<T>) {
      hn::StoreU(hn::LoadU(Reals<T>(), keys_ + at), Reals<T>(), keys + at);
      hn::StoreU(hn::LoadU(Ids<T>(), ids_ + at), Ids<T>(), ids + at);
    }
    for (int at = 0; at < count; ++at) {
      keys_[ranks[at]] = keys[at];
      ids_[ranks[at]] = ids[at];
    }
    is_sorted_ = true;
  }

  LongList<T> as_long_list() { return {keys_, ids_, count_, *scratch_}; }

  T* keys_;
  Id<T>* ids_;
  Scratch* scratch_;
  Int64 wanted_;
  Int64 count_ = 0;
  /// The count after the last `settle`, and that at which the next is due.
  Int64 settled_ = 0;
  Int64 due_;
  Int64 tally_ = 0;
  T worst_key_;
  Id<T> worst_id_ = kNobody;
  Id<T> self_;
  bool only_counts_;
  bool is_sorted_ = true;
};

}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
