// One split of a k-d tree: the points that are lowest on their longest axis go to the left.
//
// The split is at a rank, not at a value, so no scale, outlier or duplicate can unbalance the tree.
// It is stable, so duplicates stay in the order of their indices.

#if defined(NUMKILN_NEIGHBORS_CPU_SPLIT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_NEIGHBORS_CPU_SPLIT_INL
#undef NUMKILN_NEIGHBORS_CPU_SPLIT_INL
#else
#define NUMKILN_NEIGHBORS_CPU_SPLIT_INL
#endif

#include <memory>

#include "neighbors/cpu/packing-inl.hpp"
#include "neighbors/cpu/ranks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {

/// Some points in the planes of their coordinates and indices. A vector past them may be read.
template <class T>
struct Planes {
  T* operator[](int plane) const { return first + plane * stride; }
  Planes operator+(Int64 points) const { return {first + points, stride}; }

  T* first;
  Int64 stride;
};

template <class T>
class Splitter {
 public:
  Splitter(int dimension, Int64 most_points)
      : dimension_(dimension),
        scratch_(std::make_unique_for_overwrite<T[]>(most_points + 2 * kLanes<T>)) {}

  /// There are more points than a leaf has, and all are valid.
  void split(Planes<T> from, Planes<T> to, Int64 count, Int64 left) {
    const T* const keys = from[longest_axis(from, count)];
    const Cut cut = select(keys, count, left);
    partition(keys, cut, from, to, count, left);
  }

 private:
  using V = hn::Vec<Reals<T>>;
  using Mask = hn::Mask<Reals<T>>;
  static constexpr int kStep = kLanes<T>;
  static constexpr int kSample = 16;
  static constexpr Int64 kLeastBracketed = 4096;

  /// The left side takes all keys below `value`, and the first `ties` that equal it.
  struct Cut {
    T value;
    Int64 ties;
  };

  static HWY_INLINE Mask lanes_below(Int64 count) {
    return hn::FirstN(Reals<T>(), static_cast<std::size_t>(std::min<Int64>(count, kStep)));
  }
  static HWY_INLINE Int64 count_of(Mask mask) {
    return static_cast<Int64>(hn::CountTrue(Reals<T>(), mask));
  }

  /// Judges by stretches from all over the range, since points often come in the order of a scan.
  [[nodiscard]] int longest_axis(Planes<T> points, Int64 count) const {
    const Reals<T> d;
    const Int64 step = std::max<Int64>(kStep, count / (count > 1024 ? 32 : 64 / kStep));
    int longest = 0;
    T length = 0;
    for (int axis = 0; axis < dimension_; ++axis) {
      V low = hn::LoadU(d, points[axis] + count - kStep);
      V high = low;
      for (Int64 at = 0; at + kStep < count; at += step) {
        low = hn::Min(low, hn::LoadU(d, points[axis] + at));
        high = hn::Max(high, hn::LoadU(d, points[axis] + at));
      }
      const T extent = hn::GetLane(greatest_of_lanes(high)) - hn::GetLane(least_of_lanes(low));
      longest = extent > length ? axis : longest;
      length = std::max(extent, length);
    }
    return longest;
  }

  template <int Count>
  void draw(const T* keys, Int64 count, T (&sample)[Count]) {
    // No order of the input keeps meeting a shifting sample.
    phase_ = phase_ * 1664525 + 1013904223;
    const Int64 step = count / Count;
    const Int64 first = (phase_ >> 16) * step >> 16;
    for (int at = 0; at < Count; ++at) sample[at] = keys[first + at * step];
  }

  /// A key a little nearer the middle than `place`, so that the shorter side likely holds it.
  T pivot_near(const T* keys, Int64 count, Int64 place) {
    T sample[kSample];
    draw(keys, count, sample);
    const auto near = static_cast<int>(place * kSample / count);
    return key_at(sample, kSample,
                  near + (near < kSample / 2 - 1 ? 1 : 0) - (near > kSample / 2 ? 1 : 0));
  }

  /// Likely leaves a third of the keys, in one pass: those between two that lie well to either side
  /// of the cut in a sample.
  void bracket(const T*& keys, Int64& count, Int64& left) {
    const Reals<T> d;
    constexpr int kCount = kMostRanked<T>;
    constexpr int kReach = std::max(5, kCount / 16 + 5);
    T sample[kCount];
    draw(keys, count, sample);
    const auto near = static_cast<int>(left * kCount / count);
    const V low = hn::Set(d, near < kReach ? -kInfinity<T> : key_at(sample, kCount, near - kReach));
    const V high =
        hn::Set(d, near + kReach >= kCount ? kInfinity<T> : key_at(sample, kCount, near + kReach));
    Int64 below = 0;
    Int64 between = 0;
    for_each_vector(keys, count, [&](V vector, Mask lanes) HWY_ATTR {
      const Mask is_below = hn::And(lanes, hn::Lt(vector, low));
      const Mask is_between = hn::AndNot(is_below, hn::And(lanes, hn::Le(vector, high)));
      hn::StoreU(packer<T>(is_between)(vector), d, &scratch_[between]);
      below += count_of(is_below);
      between += count_of(is_between);
    });
    if (left <= below || left > below + between) return;
    keys = scratch_.get();
    count = between;
    left -= below;
  }

  Cut select(const T* keys, Int64 count, Int64 left) {
    const Reals<T> d;
    if (count >= kLeastBracketed) bracket(keys, count, left);
    while (true) {
      const T pivot = count <= kFewKeys
                          ? key_at(keys, static_cast<int>(count), static_cast<int>(left - 1))
                          : pivot_near(keys, count, left - 1);
      const V pivots = hn::Set(d, pivot);
      Int64 below = 0;
      Int64 above = 0;
      for_each_vector(keys, count, [&](V vector, Mask lanes) HWY_ATTR {
        below += count_of(hn::And(lanes, hn::Lt(vector, pivots)));
        above += count_of(hn::And(lanes, hn::Gt(vector, pivots)));
      });
      if (below < left && left <= count - above) return {pivot, left - below};

      const bool is_below = left <= below;
      T* kept = scratch_.get();
      for_each_vector(keys, count, [&](V vector, Mask lanes) HWY_ATTR {
        const Mask side =
            hn::And(lanes, is_below ? hn::Lt(vector, pivots) : hn::Gt(vector, pivots));
        hn::StoreU(packer<T>(side)(vector), d, kept);
        kept += count_of(side);
      });
      if (!is_below) left -= count - above;
      count = is_below ? below : above;
      keys = scratch_.get();
    }
  }

  template <class Body>
  static HWY_INLINE void for_each_vector(const T* keys, Int64 count, const Body& body) {
    Int64 at = 0;
    for (; at + kStep <= count; at += kStep)
      body(hn::LoadU(Reals<T>(), keys + at), lanes_below(kStep));
    if (at < count) body(hn::LoadU(Reals<T>(), keys + at), lanes_below(count - at));
  }

  void partition(const T* keys, Cut cut, Planes<T> from, Planes<T> to, Int64 count,
                 Int64 left) const {
    const Reals<T> d;
    const V value = hn::Set(d, cut.value);
    Int64 next_left = 0;
    Int64 next_right = left;
    for (Int64 at = 0; at < count; at += kStep) {
      const Mask lanes = lanes_below(count - at);
      const V vector = hn::LoadU(d, keys + at);
      Mask ties = hn::And(lanes, hn::Eq(vector, value));
      if (HWY_UNLIKELY(count_of(ties) > cut.ties)) ties = first_of(ties, cut.ties);
      cut.ties -= count_of(ties);
      const Mask goes_left = hn::Or(hn::And(lanes, hn::Lt(vector, value)), ties);
      const Mask goes_right = hn::AndNot(goes_left, lanes);
      move(from + at, goes_left, to + next_left, left - next_left);
      move(from + at, goes_right, to + next_right, count - next_right);
      next_left += count_of(goes_left);
      next_right += count_of(goes_right);
    }
  }

  static HWY_INLINE Mask first_of(Mask mask, Int64 count) {
    Int64 lanes = 0;
    while (count_of(hn::And(mask, lanes_below(lanes))) < count) ++lanes;
    return hn::And(mask, lanes_below(lanes));
  }

  /// Writes no more than `room` places.
  HWY_INLINE void move(Planes<T> from, Mask mask, Planes<T> to, Int64 room) const {
    const Reals<T> d;
    const auto pack = packer<T>(mask);
    for (int plane = 0, last = dimension_; plane <= last; ++plane) {
      const V packed = pack(hn::LoadU(d, from[plane]));
      if (HWY_TARGET > HWY_AVX3 && room >= kStep) {
        hn::StoreU(packed, d, to[plane]);
      } else if constexpr (HWY_TARGET <= HWY_AVX2) {
        hn::BlendedStore(packed, lanes_below(room), d, to[plane]);
      } else {
        // Here a blended store would read and write back what belongs to another thread.
        T lanes[kStep];
        hn::StoreU(packed, d, lanes);
        std::copy_n(lanes, room, to[plane]);
      }
    }
  }

  static constexpr int kFewKeys = std::max(3 * kStep, kSample);

  int dimension_;
  std::unique_ptr<T[]> scratch_;
  std::uint32_t phase_ = 0;
};

}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
