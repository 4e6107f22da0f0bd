// The queries of a filtered scan: their rows for the scores, and the cutoff of each (margin.hpp).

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

template <class T>
class Filter {
 public:
  Filter(const Space& space, const T* cloud, Int64 points, const T* queries, Int64 count)
      : margin_(margin_in_own_type(space)),
        dimension_(space.dimension),
        origin_(dimension_),
        rows_(count * dimension_),
        cutoffs_(count) {
    find_origin(cloud, points);
    for (Int64 query = 0; query < count; ++query) {
      T squares = 0;
      for (int axis = 0; axis < dimension_; ++axis) {
        const Int64 at = query * dimension_ + axis;
        rows_[at] = std::clamp(origin_[axis] - queries[at], -kClamp<T>, kClamp<T>);
        squares += rows_[at] * rows_[at];
      }
      cutoffs_[query].half_norm = squares / 2;
    }
  }

  [[nodiscard]] const T* origin() const { return origin_.data(); }
  [[nodiscard]] const T* rows() const { return rows_.data(); }

  /// No point with a key of at most `key` scores higher.
  HWY_INLINE T cutoff(Int64 query, T key) {
    Cutoff& known = cutoffs_[query];
    if (known.key != key) {
      known.key = key;
      known.score = static_cast<T>(
          margin_.cutoff(key, 1, known.half_norm, [](double x) { return std::sqrt(x); }));
    }
    return known.score;
  }

  /// Likely above the cutoff for a point with this score.
  [[nodiscard]] T with_room(Int64 query, T score) const {
    return score + static_cast<T>(margin_.score_error) *
                       (24 * cutoffs_[query].half_norm + 8 * std::abs(score));
  }

 private:
  struct Cutoff {
    T half_norm = 0;
    T key = kInfinity<T>;
    T score = kInfinity<T>;
  };

  /// The median of a few points, which no outlier moves.
  void find_origin(const T* cloud, Int64 points) {
    std::array<T, 15> sample{};
    for (int axis = 0; axis < dimension_; ++axis) {
      for (Int64 at = 0; at < std::ssize(sample); ++at) {
        const T coordinate = cloud[at * points / std::ssize(sample) * dimension_ + axis];
        sample[at] = std::isfinite(coordinate) ? coordinate : 0;
      }
      std::ranges::nth_element(sample, sample.begin() + sample.size() / 2);
      origin_[axis] = sample[sample.size() / 2];
    }
  }

  Margin margin_;
  int dimension_;
  std::vector<T> origin_;
  std::vector<T> rows_;
  std::vector<Cutoff> cutoffs_;
};

}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
