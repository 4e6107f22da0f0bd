// Factor and substitute for a group of systems whose order is a constant. Every loop is unrolled,
// so the numbers stay in registers. The arithmetic is that of the folder `lanes`, in the same
// order.

#if defined(NUMKILN_LINALG_CPU_REGISTERS_FACTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_REGISTERS_FACTORS_INL
#undef NUMKILN_LINALG_CPU_REGISTERS_FACTORS_INL
#else
#define NUMKILN_LINALG_CPU_REGISTERS_FACTORS_INL
#endif

#include "linalg/cpu/lanes/pivoting-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// Row-major.
template <class N, int Rows, int Columns>
struct Block {
  HWY_INLINE N& operator()(int row, int column) { return entries[row * Columns + column]; }
  HWY_INLINE const N& operator()(int row, int column) const {
    return entries[row * Columns + column];
  }

  /// Exchanges row `k` with the row that each lane has chosen.
  HWY_INLINE void exchange(int k, typename N::Indices pivots) {
#pragma GCC unroll 8
    for (int column = 0; column < Columns; ++column) {
      N& top = (*this)(k, column);
      const N displaced = top;
#pragma GCC unroll 8
      for (int row = k + 1; row < Rows; ++row) {
        const auto chosen = lanes_choosing<N>(pivots, row);
        top = N::select(chosen, (*this)(row, column), top);
        (*this)(row, column) = N::select(chosen, displaced, (*this)(row, column));
      }
    }
  }

  /// Subtracts `factor` times row `other` from `row`, in the columns from `first` on.
  HWY_INLINE void subtract(int row, const N& factor, int other, int first = 0) {
#pragma GCC unroll 8
    for (int column = first; column < Columns; ++column) {
      (*this)(row, column) = (*this)(row, column).minus_product(factor, (*this)(other, column));
    }
  }

  N entries[Rows * Columns];
};

/// The compiler drops the work on whatever the caller does not use.
template <class N, int Order>
struct SmallFactors {
  /// One step of LU.
  HWY_INLINE void eliminate(int k) {
    PivotSearch<N> search(a(k, k), k);
#pragma GCC unroll 8
    for (int row = k + 1; row < Order; ++row) {
      search.consider(a(row, k), hn::Set(typename N::IndexTag(), row));
    }
    pivots[k] = search.pivots();
    a.exchange(k, pivots[k]);
    const Pivot<N> pivot(a(k, k));
#pragma GCC unroll 8
    for (int row = k + 1; row < Order; ++row) {
      a(row, k) = pivot.multiplier(a(row, k));
      a.subtract(row, a(row, k), k, k + 1);
    }
  }

  /// Leaves zeros above the diagonal.
  HWY_INLINE void factor_by_cholesky() {
#pragma GCC unroll 8
    for (int k = 0; k < Order; ++k) {
      const Root<N> root(a(k, k).re);
      a(k, k) = N::of(root.value);
#pragma GCC unroll 8
      for (int row = k + 1; row < Order; ++row) {
        a(k, row) = N::all(0);
        a(row, k) = a(row, k).scaled(root.inverse);
#pragma GCC unroll 8
        for (int column = k + 1; column <= row; ++column) {
          a(row, column) = a(row, column).minus_conjugate_product(a(row, k), a(column, k));
        }
      }
    }
  }

  [[nodiscard]] HWY_INLINE bool any_fails(Method method) const {
    auto failed = shows_failure(a(0, 0), method);
#pragma GCC unroll 8
    for (int k = 1; k < Order; ++k) failed = hn::Or(failed, shows_failure(a(k, k), method));
    return !hn::AllFalse(typename N::D(), failed);
  }

  /// Calls `tick(step)` for each of twice `Order` steps.
  template <Method Kind, int Columns, class Tick>
  HWY_INLINE void solve(Block<N, Order, Columns>& y, const Tick& tick) const {
    constexpr bool kIsLu = Kind == Method::kLu;
#pragma GCC unroll 8
    for (int k = 0; k < (kIsLu ? Order : 0); ++k) y.exchange(k, pivots[k]);
    substitute<true, kIsLu, false>(y, tick);
    substitute<false, false, !kIsLu>(y, tick);
  }

  Block<N, Order, Order> a;
  /// They count from 0.
  typename N::Indices pivots[Order];

 private:
  template <bool Lower, bool UnitDiagonal, bool Adjoint, int Columns, class Tick>
  HWY_INLINE void substitute(Block<N, Order, Columns>& y, const Tick& tick) const {
#pragma GCC unroll 8
    for (int step = 0; step < Order; ++step) {
      const int i = Lower ? step : Order - 1 - step;
      tick(Lower ? step : Order + step);
#pragma GCC unroll 8
      for (int earlier = 0; earlier < step; ++earlier) {
        const int j = Lower ? earlier : Order - 1 - earlier;
        y.subtract(i, Adjoint ? a(j, i).conjugate() : a(i, j), j);
      }
      if constexpr (!UnitDiagonal) {
        const auto [scale, reciprocal] = Pivot<N>(a(i, i)).divisor();
        const Divisor<N> divisor{scale, reciprocal.conjugate_if(Adjoint)};
#pragma GCC unroll 8
        for (int column = 0; column < Columns; ++column)
          y(i, column) = divisor.divide(y(i, column));
      }
    }
  }
};

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
