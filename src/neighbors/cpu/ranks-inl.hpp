// Sorts a few keys without a branch, by counting for each how many come before it.

#if defined(NUMKILN_NEIGHBORS_CPU_RANKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_NEIGHBORS_CPU_RANKS_INL
#undef NUMKILN_NEIGHBORS_CPU_RANKS_INL
#else
#define NUMKILN_NEIGHBORS_CPU_RANKS_INL
#endif

#include "neighbors/cpu/keys-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {

/// Beyond this many, counting all pairs is slower than an ordinary selection.
template <class T>
inline constexpr int kMostRanked = std::max(8 * kLanes<T>, 16);

/// The ranks of `Vectors` vectors of the keys, from `first` on.
template <int Vectors, bool BreaksTies, class T>
HWY_INLINE void rank_vectors(const T* keys, const Id<T>* ids, int count, int first, Id<T>* ranks) {
  const Reals<T> d;
  const Ids<T> di;
  hn::Vec<Reals<T>> own[Vectors];
  hn::Vec<Ids<T>> before[Vectors];
  for (int v = 0; v < Vectors; ++v) {
    own[v] = hn::LoadU(d, keys + first + v * kLanes<T>);
    before[v] = hn::Zero(di);
  }
  for (int other = 0; other < count; ++other) {
    const auto key = hn::Set(d, keys[other]);
    for (int v = 0; v < Vectors; ++v) {
      auto precedes = hn::RebindMask(di, hn::Lt(key, own[v]));
      if constexpr (BreaksTies) {
        const auto lower =
            hn::Lt(hn::Set(di, ids[other]), hn::LoadU(di, ids + first + v * kLanes<T>));
        precedes = hn::Or(precedes, hn::And(hn::RebindMask(di, hn::Eq(key, own[v])), lower));
      }
      // AVX-512 adds under a mask; elsewhere a mask is a vector of -1.
      before[v] = HWY_TARGET <= HWY_AVX3
                      ? hn::IfThenElse(precedes, hn::Add(before[v], hn::Set(di, 1)), before[v])
                      : hn::Sub(before[v], hn::VecFromMask(di, precedes));
    }
  }
  for (int v = 0; v < Vectors; ++v) hn::StoreU(before[v], di, ranks + first + v * kLanes<T>);
}

/// For each key, how many are smaller, or with `BreaksTies` equal and of a lower id. All three
/// arrays have room for whole vectors.
template <bool BreaksTies, class T>
HWY_INLINE void rank(const T* keys, const Id<T>* ids, int count, Id<T>* ranks) {
  constexpr int kStep = kLanes<T>;
  int first = 0;
  for (; count - first > 3 * kStep; first += 4 * kStep) {
    rank_vectors<4, BreaksTies>(keys, ids, count, first, ranks);
  }
  if (count - first > 2 * kStep) return rank_vectors<3, BreaksTies>(keys, ids, count, first, ranks);
  if (count - first > kStep) return rank_vectors<2, BreaksTies>(keys, ids, count, first, ranks);
  if (count > first) rank_vectors<1, BreaksTies>(keys, ids, count, first, ranks);
}

/// The key that would stand at `place` if up to kMostRanked keys were sorted.
template <class T>
HWY_INLINE T key_at(const T* keys, int count, int place) {
  const Reals<T> d;
  const Ids<T> di;
  Id<T> ranks[kMostRanked<T>];
  rank<false, T>(keys, nullptr, count, ranks);
  auto largest = hn::Set(d, -kInfinity<T>);
  for (int first = 0; first < count; first += kLanes<T>) {
    const auto early = hn::And(hn::Lt(hn::LoadU(di, ranks + first), hn::Set(di, place + 1)),
                               hn::FirstN(di, std::min(count - first, kLanes<T>)));
    const auto key = hn::LoadU(d, keys + first);
    largest = hn::IfThenElse(hn::RebindMask(d, early), hn::Max(largest, key), largest);
  }
  return hn::GetLane(greatest_of_lanes(largest));
}

}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
