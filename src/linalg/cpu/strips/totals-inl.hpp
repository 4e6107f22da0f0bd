// Sums over the lanes. Several vectors share the rounds, which takes a third of the shuffles of
// summing each by itself.

#if defined(NUMKILN_LINALG_CPU_STRIPS_TOTALS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_STRIPS_TOTALS_INL
#undef NUMKILN_LINALG_CPU_STRIPS_TOTALS_INL
#else
#define NUMKILN_LINALG_CPU_STRIPS_TOTALS_INL
#endif

#include <algorithm>

#include "linalg/cpu/strips/strips-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// Writes the total of each of `Count` vectors, and spoils a vector's worth after them.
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
#pragma GCC unroll 8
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
class Totals {
 public:
  /// Of complex `sums`, a real N takes the real parts.
  template <class Sum>
  HWY_INLINE explicit Totals(const Sum (&sums)[Count]) {
    typename N::Reals parts[N::kParts * Count];
#pragma GCC unroll 16
    for (int j = 0; j < N::kParts * Count; ++j) {
      parts[j] = j < Count ? sums[j].re : sums[j - Count].im;
    }
    store_totals<N::kParts * Count>(typename N::D(), parts, totals_);
  }

  /// In every lane.
  HWY_INLINE N operator[](int j) const {
    return {N::all(totals_[j]).re, N::all(N::kComplex ? totals_[Count + j] : 0).re};
  }

  /// To the rows of a column from `first` on, which is a multiple of Count.
  HWY_INLINE void store(Strips<N> column, int first) const {
    constexpr int kInStrip = std::min(Count, N::kLanes);
    for (int j = 0; j < Count; j += kInStrip) {
      for (int part = 0; part < N::kParts; ++part) {
        hwy::CopyBytes<kInStrip * sizeof(totals_[0])>(
            totals_ + part * Count + j, column.entry(first + j, 0) + part * N::kLanes);
      }
    }
  }

 private:
  typename N::Real totals_[N::kParts * Count + N::kLanes];
};

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
