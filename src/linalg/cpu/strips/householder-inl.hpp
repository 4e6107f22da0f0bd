// Householder's QR with column pivoting, as in lanes/householder-inl.hpp, but with each sum spread
// over the lanes. The rows that fill up the last strip are zeros, and stay so.

#if defined(NUMKILN_LINALG_CPU_STRIPS_HOUSEHOLDER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_STRIPS_HOUSEHOLDER_INL
#undef NUMKILN_LINALG_CPU_STRIPS_HOUSEHOLDER_INL
#else
#define NUMKILN_LINALG_CPU_STRIPS_HOUSEHOLDER_INL
#endif

#include <algorithm>
#include <vector>

#include "linalg/cpu/reflect-inl.hpp"
#include "linalg/cpu/strips/update-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// Writes the sum over the lanes of each of `Count` vectors, and spoils a vector's worth after
/// them. Vectors share the rounds, which takes a third of the shuffles of summing each by itself.
template <int Count, int Lanes = 0, class D>
HWY_INLINE void store_totals(D d, const hn::Vec<D>* vectors, hn::TFromD<D>* totals) {
  constexpr int kLanes = hn::MaxLanes(D());
  /// Those over which each total is still spread.
  constexpr int kSpread = Lanes == 0 ? kLanes : Lanes;
  if constexpr (kSpread == 1) {
    for (int i = 0; i < Count; ++i) hn::StoreU(vectors[i], d, totals + i * kLanes);
  } else {
    constexpr int kPairs = (Count + 1) / 2;
    hn::Vec<D> merged[kPairs];
    for (int i = 0; i < kPairs; ++i) {
      const auto low = vectors[2 * i];
      const auto high = vectors[std::min(2 * i + 1, Count - 1)];
      // Unqualified, since the scalar target lacks them.
      merged[i] = hn::Add(ConcatEven(d, high, low), ConcatOdd(d, high, low));
    }
    store_totals<kPairs, kSpread / 2>(d, merged, totals);
  }
}

template <class N, int Count>
HWY_INLINE void store_real_totals(const N (&sums)[Count], typename N::Real* totals) {
  typename N::Reals parts[Count];
  for (int j = 0; j < Count; ++j) parts[j] = sums[j].re;
  store_totals<Count>(typename N::D(), parts, totals);
}

/// Gives every lane the sum over the lanes.
template <class N, int Count>
HWY_INLINE void spread_totals(N (&sums)[Count]) {
  const typename N::D d;
  typename N::Reals parts[N::kParts * Count];
  typename N::Real totals[N::kParts * Count + N::kLanes];
  for (int j = 0; j < N::kParts * Count; ++j)
    parts[j] = j < Count ? sums[j].re : sums[j - Count].im;
  store_totals<N::kParts * Count>(d, parts, totals);
  for (int j = 0; j < Count; ++j) {
    sums[j] = {hn::Set(d, totals[j]), hn::Set(d, totals[N::kComplex ? Count + j : j])};
  }
}

template <class N>
class Householder {
 public:
  using Real = typename N::Real;
  using Plain = typename N::Plain;

  /// For matrices up to this size.
  Householder(int rows, int columns)
      : reflector_(rows, 1),
        weights_(static_cast<std::size_t>(columns) + 1),
        squared_norms_(columns + N::kLanes, 1) {}

  /// As in Systems.
  [[nodiscard]] std::vector<Plain>& weights() { return weights_; }

  void factor(Strips<N> a, int* pivots, double least_share) {
    scale_and_measure(a);
    Real least = 0;
    for (int k = 0; k < a.columns; ++k) {
      const auto norms = squared_norms_.first(a.columns, 1);
      pivots[k] = find_pivot(norms, k, 0);
      exchange_columns(a, k, pivots[k]);
      const Real squared_norm = norms.data[pivots[k]];
      if (k == 0) least = static_cast<Real>(least_share) * squared_norm;
      const Reflector<N> reflector(N::spread(a.entry(k, k)), N::all(squared_norm).re,
                                   N::all(least).re);
      for (int strip = k / N::kLanes; strip < a.strips(); ++strip) {
        const N value = N::load(a.at(strip, k));
        around_row(strip, k, value, reflector.diagonal, reflector.divisor.divide(value))
            .store(a.at(strip, k));
      }
      weights_[k].back() = hn::GetLane(reflector.weight.im);
      weights_[k].front() = hn::GetLane(reflector.weight.re);
      reflect<true>(a, k, a, k + 1);
    }
  }

  /// Moderates the right-hand sides, and multiplies them by Q^H.
  void apply(Strips<N> a, Strips<N> y) {
    inverses_.resize(static_cast<std::size_t>(y.columns));
    for (int column = 0; column < y.columns; ++column) {
      const Strips<N> one{y.at(0, column), y.strip_step, y.rows, 1};
      const Moderation<N> moderation(largest_magnitude(one));
      inverses_[column] = hn::GetLane(moderation.inverse);
      rewrite(one,
              [&](int, int, const N& value) HWY_ATTR { return value.scaled(moderation.factor); });
    }
    for (int k = 0; k < a.columns; ++k) reflect<false>(a, k, y, 0);
  }

  /// Undoes the scaling of the matrix and of the right-hand sides.
  void restore_scale(Strips<N> x) const {
    rewrite(x, [&](int, int column, const N& value) HWY_ATTR {
      return value.scaled(N::all(weights_.back().front()).re).scaled(N::all(inverses_[column]).re);
    });
  }

 private:
  using D = typename N::D;

  [[nodiscard]] Real* squared_norms() const { return squared_norms_.first(0, 0).data; }

  /// The hardware does not foresee a walk down columns, and the update has time to spare.
  static HWY_INLINE void prefetch_later(const Real* entry, int columns) {
    for (int part = 0; part < N::kParts; ++part) {
      cpu::prefetch_line<cpu::CacheLevel::kFirst>(reinterpret_cast<std::uintptr_t>(entry) +
                                                  (columns * N::kParts + part) *
                                                      sizeof(typename N::Reals));
    }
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

  void scale_and_measure(Strips<N> a) {
    const auto scale = normalizer<N>(largest_magnitude(a));
    weights_.back() = {hn::GetLane(scale)};
    rewrite(a, [&](int, int, const N& value) HWY_ATTR { return value.scaled(scale); });
    for (int column = 0; column < a.columns; ++column) {
      N norm[]{N::all(0)};
      sum_rows(0, a.strips(), norm, [&](int strip, N(&sum)[1]) HWY_ATTR {
        sum[0].re = N::load(a.at(strip, column)).add_square_to(sum[0].re);
      });
      store_real_totals(norm, squared_norms() + column);
    }
  }

  /// Applies reflector `k` of `a` to the columns of `y` from `first` on, and with `Measures` notes
  /// the norms of what is left of them.
  template <bool Measures>
  HWY_NOINLINE void reflect(Strips<N> a, int k, Strips<N> y, int first) {
    const Strips<N> u = reflector_.first(a.rows, 1);
    const int top = k / N::kLanes;
    for (int strip = top; strip < a.strips(); ++strip) {
      around_row(strip, k, N::all(0), N::all(1), N::load(a.at(strip, k))).store(u.at(strip, 0));
    }
    const N minus_weight{N::all(-weights_[k].front()).re, N::all(-weights_[k].back()).re};
    Real* const norms_left = squared_norms();
    for_each_block<kColumnsTogether<N>>(first, y.columns, [&]<int Width>(int column) HWY_ATTR {
      N shares[Width];
      N norms[Width];
      for (int j = 0; j < Width; ++j) shares[j] = norms[j] = N::all(0);
      sum_rows(top, a.strips(), shares, [&](int strip, N(&sums)[Width]) HWY_ATTR {
        const N own = N::load(u.at(strip, 0));
        for (int j = 0; j < Width; ++j) {
          sums[j] = sums[j].minus_conjugate_product(N::load(y.at(strip, column + j)), own);
        }
      });
      spread_totals(shares);
      for (N& share : shares) share = share.times(minus_weight);
      const auto update = [&](int strip, N(&sums)[Width]) HWY_ATTR {
        const N own = N::load(u.at(strip, 0));
        for (int j = 0; j < Width; ++j) {
          const N value = N::load(y.at(strip, column + j)).minus_product(own, shares[j]);
          value.store(y.at(strip, column + j));
          if constexpr (Measures) {
            sums[j].re = value.add_square_to(sums[j].re);
            prefetch_later(y.at(strip, column + j), Width);
          }
        }
      };
      update(top, norms);
      for (N& norm : norms) norm = N::select(rows_after<N>(top, k), norm, N::all(0));
      sum_rows(top + 1, a.strips(), norms, update);
      if constexpr (Measures) store_real_totals(norms, norms_left + column);
    });
  }

  StripMemory<N> reflector_;
  std::vector<Plain> weights_;
  /// Of the moderation of each right-hand side.
  std::vector<Real> inverses_;
  /// One for each column, as the rows of a column.
  StripMemory<Numbers<D, false>> squared_norms_;
};

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
