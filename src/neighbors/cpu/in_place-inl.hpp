// Scores of one query against rows where they lie, which takes less than turning them into a tile.

#if defined(NUMKILN_NEIGHBORS_CPU_IN_PLACE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_NEIGHBORS_CPU_IN_PLACE_INL
#undef NUMKILN_NEIGHBORS_CPU_IN_PLACE_INL
#else
#define NUMKILN_NEIGHBORS_CPU_IN_PLACE_INL
#endif

#include "neighbors/cpu/tile-inl.hpp"
#include "neighbors/filters.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {

/// Stores the scores of `count` points, a block at a time from `score_block(first, scores)`, and a
/// vector of the least. Returns false if one is not finite, since it may be that of an invalid
/// point.
template <class T, class ScoreBlock>
HWY_INLINE bool store_scores(Int64 count, T* HWY_RESTRICT scores, T* HWY_RESTRICT least,
                             const ScoreBlock& score_block) {
  const Reals<T> d;
  auto lowest = hn::Set(d, kInfinity<T>);
  auto poison = hn::Zero(d);
  for (Int64 at = 0; at < count; at += kBlockPoints<T>) {
    hn::Vec<Reals<T>> block[kBlockVectors];
    score_block(at, block);
    for (int v = 0; v < kBlockVectors; ++v) {
      hn::Store(block[v], d, scores + at + v * kLanes<T>);
      lowest = hn::Min(lowest, block[v]);
      poison = hn::Or(poison, hn::Sub(block[v], block[v]));
    }
  }
  hn::Store(lowest, d, least);
  return hn::AllTrue(d, hn::Eq(poison, hn::Zero(d)));
}

/// The keys themselves. The norm must keep a NaN, which a maximum does not.
template <class KeysOfSpace, class T>
HWY_NOINLINE bool keys_in_place(KeysOfSpace keys, int dimension, const T* rows, Int64 count,
                                const T* query, T* scores, T* least) {
  const auto with = [&](int axes) HWY_ATTR __attribute__((always_inline)) {
    return store_scores(
        count, scores, least,
        [&](Int64 first, auto& block) HWY_ATTR __attribute__((always_inline)) {
          for (auto& key : block) key = hn::Zero(Reals<T>());
          for_each_axis<kBlockVectors>(
              rows + first * axes, axes, [&](int v, int axis, auto points) HWY_ATTR {
                block[v] = keys.add(block[v], hn::Set(Reals<T>(), query[axis]), points, axis);
              });
        });
  };
  return dimension == 3 ? with(3) : with(dimension);
}

/// A filter for rows that fill a vector. It sums their squares along the vector, in another order
/// than a key has, and so needs no transposition.
template <class T>
class AnyOrder {
 public:
  static bool suits(const Space& space) {
    return kLanes<T> > 1 && space.dimension >= std::max(kLanes<T>, 4) && can_filter(space);
  }

  explicit AnyOrder(const Space& space)
      : dimension_(space.dimension), margin_(margin_in_own_type(space)) {}

  /// The key and the score each lie within the error of a key from the true sum.
  [[nodiscard]] HWY_INLINE T cutoff(Int64 /*query*/, T key) const {
    return static_cast<T>((key + 2 * margin_.key_floor) * (1 + 2 * margin_.key_error));
  }

  /// Likely above the cutoff for a point with this score.
  [[nodiscard]] T with_room(Int64 query, T score) const {
    return cutoff(query, cutoff(query, score));
  }

  HWY_NOINLINE bool score(const T* rows, Int64 count, const T* query, T* scores, T* least) const {
    const auto with = [&](int dimension) HWY_ATTR __attribute__((always_inline)) {
      return store_scores(count, scores, least,
                          [&](Int64 /*first*/, auto& block) HWY_ATTR
                          __attribute__((always_inline)) {
                            for (V& vector : block)
                              vector = sums<kLanes<T>>(rows, dimension, query);
                          });
    };
    // For short rows, the loop over a row would take longer than its arithmetic.
    if (dimension_ == kLanes<T>) return with(kLanes<T>);
    return dimension_ == 2 * kLanes<T> ? with(2 * kLanes<T>) : with(dimension_);
  }

 private:
  using V = hn::Vec<Reals<T>>;

  /// The sum of each of the next `Rows` rows, spread over its share of the lanes.
  template <int Rows>
  static HWY_INLINE V sums(const T*& row, int dimension, const T* query) {
    if constexpr (Rows > 1) {
      const V lower = sums<Rows / 2>(row, dimension, query);
      return fold<Rows>(lower, sums<Rows / 2>(row, dimension, query));
    } else {
      const Reals<T> d;
      const auto apart_from = [&](int axis) HWY_ATTR {
        return hn::Sub(hn::LoadU(d, row + axis), hn::LoadU(d, query + axis));
      };
      // The last vector may overlap the one before.
      const int last = dimension - kLanes<T>;
      const V end =
          hn::IfThenZeroElse(hn::FirstN(d, -dimension & (kLanes<T> - 1)), apart_from(last));
      V squares = hn::Mul(end, end);
      constexpr auto kAhead = kAheadBytes / sizeof(T);
      __builtin_prefetch(row + last + kAhead);
      for (int axis = 0; axis < last; axis += kLanes<T>) {
        __builtin_prefetch(row + axis + kAhead);
        squares = hn::MulAdd(apart_from(axis), apart_from(axis), squares);
      }
      row += dimension;
      return squares;
    }
  }

  /// Adds the lanes of each row in pairs. After the last fold, the rows are in order.
  template <int Rows>
  static HWY_INLINE V fold([[maybe_unused]] V lower, [[maybe_unused]] V upper) {
#if HWY_TARGET == HWY_SCALAR
    return lower;
#elif HWY_TARGET == HWY_AVX2
    // Moves between the halves of a vector are slow here, so only the last fold makes them.
    const Reals<T> d;
    if constexpr (Rows == kLanes<T>) {
      return hn::Add(hn::ConcatLowerLower(d, upper, lower), hn::ConcatUpperUpper(d, upper, lower));
    } else {
      const hn::Repartition<hwy::FloatFromSize<Rows / 2 * sizeof(T)>, Reals<T>> groups;
      const auto first = hn::BitCast(groups, lower);
      const auto second = hn::BitCast(groups, upper);
      return hn::Add(hn::BitCast(d, hn::InterleaveLower(groups, first, second)),
                     hn::BitCast(d, hn::InterleaveUpper(groups, first, second)));
    }
#else
    return hn::Add(hn::ConcatEven(Reals<T>(), upper, lower),
                   hn::ConcatOdd(Reals<T>(), upper, lower));
#endif
  }

  int dimension_;
  Margin margin_;
};

}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
