// Substitution for one right-hand side, a square at a time and straight from the caller's triangle.
// Each number is used once, so a copy would cost as much as the work. The squares come in the order
// of the memory, and a row still takes its products in the order of plain elimination.

#if defined(NUMKILN_LINALG_CPU_STRIPS_ONE_COLUMN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_STRIPS_ONE_COLUMN_INL
#undef NUMKILN_LINALG_CPU_STRIPS_ONE_COLUMN_INL
#else
#define NUMKILN_LINALG_CPU_STRIPS_ONE_COLUMN_INL
#endif

#include <algorithm>

#include "linalg/cpu/strips/transfer-inl.hpp"
#include "linalg/cpu/strips/update-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// With `Adjoint`, it is the second sweep through a Cholesky factor, of which `a` is the transpose.
template <class N, bool Lower, bool UnitDiagonal, bool Adjoint>
class ColumnSweep {
 public:
  using Real = typename N::Real;

  /// `next` gets a tick for each line that the sweep reads, or for every other.
  ColumnSweep(const Outside<N>& a, Strips<N> y, const cpu::RowPrefetcher& next, bool at_half_pace)
      : a_(a), y_(y), next_(next), at_half_pace_(at_half_pace) {}

  HWY_INLINE cpu::RowPrefetcher run() {
    const int strips = y_.strips();
    const auto strip_at = [strips](int step) { return Lower ? step : strips - 1 - step; };
    const bool by_rows = a_.column_stride() == 1;
    for (int step = 0; step < strips; ++step) {
      const int strip = strip_at(step);
      N value = N::load(y_.at(strip, 0));
      for (int earlier = 0; by_rows && earlier < step; ++earlier) {
        value = subtract<true>(value, strip, strip_at(earlier));
      }
      solve(value, strip).store(y_.at(strip, 0));
      for (int later = step + 1; !by_rows && later < strips; ++later) {
        Real* const waiting = y_.at(strip_at(later), 0);
        subtract<false>(N::load(waiting), strip_at(later), strip).store(waiting);
      }
    }
    return next_;
  }

 private:
  static constexpr int kLinesOfColumn = std::max<int>(N::kSize * sizeof(Real) / kCacheLine, 1);

  /// Of `count`, in the order of the sweep.
  static constexpr int in_turn(int step, int count) { return Lower ? step : count - 1 - step; }

  [[nodiscard]] HWY_INLINE int size_of(int strip) const {
    return std::min(y_.rows - strip * N::kLanes, N::kLanes);
  }

  HWY_INLINE void copy(int strip, int other, Real* square) const {
    a_.from_column(other * N::kLanes)
        .template move_strip<true>(strip, y_.rows, 0, size_of(other), square);
  }

  /// Subtracts the square in `strip` whose columns are the rows of `other`, times their unknowns.
  template <bool ByRows>
  HWY_INLINE N subtract(N value, int strip, int other) {
    const Real* const known = y_.at(other, 0);
    const auto take = [&](int k, const N& entries) HWY_ATTR __attribute__((always_inline)) {
      if (k % 2 == 0 || !at_half_pace_) next_.tick<kLinesOfColumn>();
      value = value.minus_product(entries.conjugate_if(Adjoint), N::spread(known + k));
    };
    if constexpr (N::kLanes >= kBlock<Real>) {
      if (size_of(std::max(strip, other)) == N::kLanes && (ByRows || a_.row_stride() == 1)) {
        visit_columns<ByRows>(a_(strip * N::kLanes, other * N::kLanes).data(), take);
        return value;
      }
    }
    HWY_ALIGN Real square[N::kLanes * N::kSize];
    copy(strip, other, square);
    for (int step = 0, size = size_of(other); step < size; ++step) {
      take(in_turn(step, size), N::load(square + in_turn(step, size) * N::kSize));
    }
    return value;
  }

  /// Calls `take(k, column)` on a whole square.
  template <bool ByRows, class Take>
  HWY_INLINE void visit_columns(Real* corner, const Take& take) const {
    constexpr int kTogether = kBlock<Real> / N::kParts;
    const EvenPlaces<Real> lines{corner,
                                 (ByRows ? a_.row_stride() : a_.column_stride()) * N::kParts};
#pragma GCC unroll 8
    for (int block = 0; block < N::kLanes / kTogether; ++block) {
      const int first = in_turn(block, N::kLanes / kTogether) * kTogether;
      typename N::Reals reals[kBlock<Real>];
      if constexpr (ByRows) move_block<true>(typename N::D(), lines + first * N::kParts, reals);
#pragma GCC unroll 4
      for (int step = 0; step < kTogether; ++step) {
        const int k = in_turn(step, kTogether);
        take(first + k, ByRows ? N{reals[k * N::kParts], reals[(k + 1) * N::kParts - 1]}
                               : N::load_plain(lines.from_lane(first)[k]));
      }
    }
  }

  HWY_INLINE N solve(N value, int strip) {
    const int size = size_of(strip);
    HWY_ALIGN Real square[N::kLanes * N::kSize];
    copy(strip, strip, square);
    for (int k = 0; Adjoint && N::kComplex && k < size; ++k) {
      N::load(square + k * N::kSize).conjugate().store(square + k * N::kSize);
    }
    N values[]{value};
    DiagonalSquare<N, Lower, UnitDiagonal>(square, size)
        .solve(values, [&]() __attribute__((always_inline)) { next_.tick<kLinesOfColumn>(); });
    return values[0];
  }

  Outside<N> a_;
  Strips<N> y_;
  cpu::RowPrefetcher next_;
  bool at_half_pace_;
};

template <bool Lower, bool UnitDiagonal, bool Adjoint, class N>
HWY_NOINLINE void sweep_column(const Outside<N>& a, Strips<N> y, cpu::RowPrefetcher& next,
                               bool at_half_pace) {
  next = ColumnSweep<N, Lower, UnitDiagonal, Adjoint>(a, y, next, at_half_pace).run();
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
