// The filter in the points' own type: the rows of its queries, and the cutoff of each (margin.hpp).

#if defined(NUMKILN_NEIGHBORS_CPU_FILTER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_NEIGHBORS_CPU_FILTER_INL
#undef NUMKILN_NEIGHBORS_CPU_FILTER_INL
#else
#define NUMKILN_NEIGHBORS_CPU_FILTER_INL
#endif

#include <array>
#include <vector>

#include "neighbors/cpu/tile-inl.hpp"
#include "neighbors/filters.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {

/// The points that a scan filters, and the queries.
template <class T>
struct Filtered {
  /// Rows from all over, whose medians no outlier moves.
  static constexpr int kSample = 15;

  [[nodiscard]] const T* sample(Int64 at) const {
    return cloud + at * points / kSample * space.dimension;
  }

  template <class Value>
  static T median(const Value& value_of) {
    std::array<T, kSample> values{};
    for (int at = 0; at < kSample; ++at)
      values[at] = std::isfinite(value_of(at)) ? value_of(at) : 0;
    std::ranges::nth_element(values, values.begin() + kSample / 2);
    return values[kSample / 2];
  }

  [[nodiscard]] std::vector<T> origin() const {
    std::vector<T> origin(space.dimension);
    for (int axis = 0; axis < space.dimension; ++axis)
      origin[axis] = median([&](int at) { return sample(at)[axis]; });
    return origin;
  }

  const Space& space;
  const T* cloud;
  Int64 points;
  const T* queries;
  Int64 query_count;
};

/// A query's cutoff, for the key that it was last asked for.
template <class T>
struct Cutoff {
  template <class Compute>
  HWY_INLINE T for_key(T worst, const Compute& compute) {
    if (key != worst) score = compute(key = worst);
    return score;
  }

  double half_norm = 0;
  T key = kInfinity<T>;
  T score = kInfinity<T>;
};

inline double root(double square) { return std::sqrt(square); }

template <class T>
class RealFilter {
 public:
  using V = hn::Vec<Reals<T>>;

  /// The queries are negated, and the sums start at the half norms of the points.
  struct Step {
    static constexpr bool kStartsAtLastPlane = true;
    HWY_INLINE V add(V score, V query, V point, int /*axis*/) const {
      return hn::MulAdd(query, point, score);
    }
  };

  explicit RealFilter(const Filtered<T>& work)
      : margin_(margin_in_own_type(work.space)),
        dimension_(work.space.dimension),
        origin_(work.origin()),
        rows_(work.query_count * dimension_),
        cutoffs_(work.query_count) {
    for (Int64 query = 0; query < work.query_count; ++query) {
      T squares = 0;
      for (int axis = 0; axis < dimension_; ++axis) {
        const Int64 at = query * dimension_ + axis;
        rows_[at] = std::clamp(origin_[axis] - work.queries[at], -kClamp, kClamp);
        squares += rows_[at] * rows_[at];
      }
      cutoffs_[query].half_norm = squares / 2;
    }
  }

  [[nodiscard]] const T* rows() const { return rows_.data(); }
  [[nodiscard]] int row_length() const { return dimension_; }

  /// Turns the planes of a block into those of the filter.
  void convert(T* plane) const {
    const Reals<T> d;
    V squares[kBlockVectors];
    for (V& sum : squares) sum = hn::Zero(d);
    for (const T origin : origin_) {
      for (V& sum : squares) {
        const V moved = hn::Sub(hn::Load(d, plane), hn::Set(d, origin));
        const V clamped = hn::Min(hn::Max(moved, hn::Set(d, -kClamp)), hn::Set(d, kClamp));
        hn::Store(clamped, d, plane);
        sum = hn::MulAdd(clamped, clamped, sum);
        plane += kLanes<T>;
      }
    }
    for (int v = 0; v < kBlockVectors; ++v)
      hn::Store(hn::Mul(squares[v], hn::Set(d, T{0.5})), d, plane + v * kLanes<T>);
  }

  /// No point with a key of at most `key` scores higher.
  HWY_INLINE T cutoff(Int64 query, T key) {
    return cutoffs_[query].for_key(key, [&](T worst) {
      return static_cast<T>(margin_.cutoff(worst, 1, cutoffs_[query].half_norm, root));
    });
  }

  /// Likely above the cutoff for a point with this score.
  [[nodiscard]] T with_room(Int64 query, T score) const {
    return static_cast<T>(score + margin_.score_error *
                                      (24 * cutoffs_[query].half_norm + 8 * std::abs(score)));
  }

 private:
  /// Keeps every square in range.
  static constexpr T kClamp = static_cast<T>(sizeof(T) == 4 ? 0x1p50 : 0x1p500);

  Margin margin_;
  int dimension_;
  std::vector<T> origin_;
  std::vector<T> rows_;
  std::vector<Cutoff<T>> cutoffs_;
};

}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
