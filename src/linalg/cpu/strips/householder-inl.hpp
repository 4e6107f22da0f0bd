// Householder's QR with column pivoting, with each sum spread over the lanes and the columns' norms
// downdated. The rows that fill up the last strip are zeros, and stay so.

#if defined(NUMKILN_LINALG_CPU_STRIPS_HOUSEHOLDER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_STRIPS_HOUSEHOLDER_INL
#undef NUMKILN_LINALG_CPU_STRIPS_HOUSEHOLDER_INL
#else
#define NUMKILN_LINALG_CPU_STRIPS_HOUSEHOLDER_INL
#endif

#include <algorithm>
#include <vector>

#include "core/interrupt.hpp"
#include "linalg/cpu/strips/deferred-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

template <class N>
class Householder {
 public:
  using Real = typename N::Real;
  using Plain = typename N::Plain;

  /// For matrices up to this size.
  Householder(int rows, int columns)
      : trailing_(rows, columns), weights_(static_cast<std::size_t>(columns) + 1) {}

  /// As in Systems.
  [[nodiscard]] std::vector<Plain>& weights() { return weights_; }

  void factor(Strips<N> a, int* pivots, double least_share) {
    const auto scale = normalizer<N>(largest_magnitude(a));
    weights_.back() = {hn::GetLane(scale)};
    rewrite(a, [&](int, int, const N& value) HWY_ATTR { return value.scaled(scale); });
    trailing_.start(a);
    auto least = N::all(static_cast<Real>(least_share)).re;
    for (int k = 0; k < a.columns; ++k) {
      check_interrupt();
      pivots[k] = trailing_.raise_longest(k);
      const auto squared_norm = trailing_.finish_column(k);
      if (k == 0) least = hn::Mul(least, squared_norm);
      const Reflector<N> reflector(N::spread(a.entry(k, k)), squared_norm, least);
      for (int strip = k / N::kLanes; strip < a.strips(); ++strip) {
        const N value = N::load(a.at(strip, k));
        around_row(strip, k, value, reflector.diagonal, reflector.divisor.divide(value))
            .store(a.at(strip, k));
      }
      weights_[k].back() = hn::GetLane(reflector.weight.im);
      weights_[k].front() = hn::GetLane(reflector.weight.re);
      trailing_.defer(k, minus_weight(k));
    }
  }

  /// Moderates the right-hand sides, and multiplies them by Q^H.
  void apply(Strips<N> a, Strips<N> y) {
    inverses_.resize(static_cast<std::size_t>(y.columns));
    for (int column = 0; column < y.columns; ++column) {
      const Strips<N> one = y.column(column);
      const Moderation<N> moderation(largest_magnitude(one));
      inverses_[column] = hn::GetLane(moderation.inverse);
      rewrite(one,
              [&](int, int, const N& value) HWY_ATTR { return value.scaled(moderation.factor); });
    }
    for_each_block<kColumnsTogether<N>>(0, y.columns, [&]<int Width>(int column) HWY_ATTR {
      for (int k = 0; k < a.columns; ++k) {
        if (a.rows > kLargestQuickOrder) check_interrupt();
        reflect<Width>(a, k, y, column);
      }
    });
  }

  /// Undoes the scaling of the matrix and of the right-hand sides.
  void restore_scale(Strips<N> x) const {
    rewrite(x, [&](int, int column, const N& value) HWY_ATTR {
      return value.scaled(N::all(weights_.back().front()).re).scaled(N::all(inverses_[column]).re);
    });
  }

 private:
  [[nodiscard]] HWY_INLINE N minus_weight(int k) const {
    return {N::all(-weights_[k].front()).re, N::all(-weights_[k].back()).re};
  }

  /// In every lane.
  static HWY_INLINE typename N::Indices largest_magnitude(Strips<N> a) {
    auto largest = hn::Zero(typename N::IndexTag());
    rewrite(a, [&](int, int, const N& value) HWY_ATTR {
      largest = hn::Max(largest, value.magnitude());
      return value;
    });
    return hn::MaxOfLanes(typename N::IndexTag(), largest);
  }

  /// Applies reflector `k` of `a` to `Width` columns of `y` from `column` on.
  template <int Width>
  HWY_INLINE void reflect(Strips<N> a, int k, Strips<N> y, int column) const {
    const int top = k / N::kLanes;
    const N head = around_row(top, k, N::all(0), N::all(1), N::load(a.at(top, k)));
    N shares[Width];
    for (int j = 0; j < Width; ++j) {
      shares[j] = N::all(0).minus_conjugate_product(N::load(y.at(top, column + j)), head);
    }
    sum_rows(top + 1, a.strips(), shares, [=](int strip, N(&sums)[Width]) HWY_ATTR {
      const N own = N::load(a.at(strip, k));
      for (int j = 0; j < Width; ++j) {
        sums[j] = sums[j].minus_conjugate_product(N::load(y.at(strip, column + j)), own);
      }
    });
    const Totals<N, Width> totals(shares);
    for (int j = 0; j < Width; ++j) shares[j] = totals[j].times(minus_weight(k));
    for (int strip = top; strip < a.strips(); ++strip) {
      const N own = strip == top ? head : N::load(a.at(strip, k));
      for (int j = 0; j < Width; ++j) {
        N::load(y.at(strip, column + j))
            .minus_product(own, shares[j])
            .store(y.at(strip, column + j));
      }
    }
  }

  TrailingColumns<N> trailing_;
  std::vector<Plain> weights_;
  /// Of the moderation of each right-hand side.
  std::vector<Real> inverses_;
};

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
