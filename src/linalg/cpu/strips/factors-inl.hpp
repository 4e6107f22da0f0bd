// The factors of one system: made or given, and what they solve. Given triangles are not held
// whole: each strip is loaded when its turn comes, so solving with them runs at the speed of
// memory.

#if defined(NUMKILN_LINALG_CPU_STRIPS_FACTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_STRIPS_FACTORS_INL
#undef NUMKILN_LINALG_CPU_STRIPS_FACTORS_INL
#else
#define NUMKILN_LINALG_CPU_STRIPS_FACTORS_INL
#endif

#include <algorithm>
#include <vector>

#include "core/interrupt.hpp"
#include "linalg/cpu/determinant-inl.hpp"
#include "linalg/cpu/strips/cholesky-inl.hpp"
#include "linalg/cpu/strips/held_column-inl.hpp"
#include "linalg/cpu/strips/householder-inl.hpp"
#include "linalg/cpu/strips/lu-inl.hpp"
#include "linalg/cpu/strips/one_column-inl.hpp"
#include "linalg/cpu/strips/transfer-inl.hpp"
#include "linalg/problem.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

template <class N>
class Factors {
 public:
  explicit Factors(const Problem& problem)
      : task_(problem.task),
        systems_(problem.systems),
        is_streamed_(!task_.factors && task_.method != Method::kQr),
        memory_(is_streamed_ ? 0 : systems_.rows, systems_.order),
        one_strip_(1, systems_.order),
        pivots_(static_cast<std::size_t>(systems_.order)),
        householder_(task_.method == Method::kQr && task_.factors ? systems_.rows : 0,
                     systems_.order),
        given_(systems_, systems_.a, 0),
        written_(given_) {}

  /// Takes up the leading part of a system, and returns its info.
  int take(int system, int rows, int order) {
    a_ = memory_.first(rows, order);
    given_ = {systems_, systems_.a, system};
    if (task_.writes_factors) written_ = {systems_, systems_.factors, system};
    const bool is_cholesky = task_.method == Method::kCholesky;
    const Ahead ahead = task_.factors ? take_over_prefetching() : Ahead{};
    for (int strip = 0; !is_streamed_ && strip < a_.strips(); ++strip) {
      const int end = is_cholesky ? end_of_lower<N>(strip, order) : order;
      given_.template move_strip<true>(strip, rows, 0, end, a_.at(strip, 0));
    }
    if (task_.factors) {
      factor(ahead);
    } else if (task_.method != Method::kCholesky && !load_notes(system)) {
      return kBadPivots;
    }
    for (int k = 0; k < std::min(rows, order); ++k) {
      if (!hn::AllFalse(typename N::D(), shows_failure(diagonal(k), task_.method))) return k + 1;
    }
    return 0;
  }

  /// In place. If the task inverts, `y` is the identity.
  void solve(Strips<N> y) {
    const int order = a_.columns;
    const auto exchange = [&](int k) HWY_ATTR { exchange_rows(y, k, pivots_[k], 0, y.columns); };
    if (task_.method == Method::kCholesky) {
      sweep<true, false>(y);
      sweep<false, false>(y);
    } else if (task_.method == Method::kQr) {
      householder_.apply(a_, y);
      sweep<false, false>(y);
      householder_.restore_scale(y);
      for (int k = order - 1; k >= 0; --k) exchange(k);
    } else if (task_.trans != Transpose::kNone) {
      sweep<true, false>(y);
      sweep<false, true>(y);
      for (int k = order - 1; k >= 0; --k) exchange(k);
    } else {
      for (int k = 0; !task_.inverts && k < order; ++k) exchange(k);
      sweep<true, true>(y);
      sweep<false, false>(y);
      for (int k = order - 1; task_.inverts && k >= 0; --k) {
        if (k > kLargestQuickOrder) check_interrupt();
        exchange_columns(y, k, pivots_[k]);
      }
    }
  }

  void store_determinant(int system) const {
    Determinant<N> determinant;
    for (int k = 0; k < a_.columns; ++k) {
      determinant.multiply(diagonal(k), hn::FirstN(typename N::D(), pivots_[k] != k ? 1 : 0));
      determinant.settle();
    }
    determinant.store(systems_, system, 1);
  }

  void store(int system) {
    if (task_.method == Method::kCholesky) return store_lower(written_);
    written_.template move<false>(a_);
    auto* const pivots = locate<std::int32_t>(systems_, systems_.pivots, system);
    for (int k = 0; k < std::min(systems_.rows, systems_.order); ++k) {
      pivots[k * systems_.pivots.row_stride] = 1 + (k < a_.columns ? pivots_[k] : k);
    }
    if (task_.method == Method::kQr) {
      std::ranges::copy(householder_.weights(), locate<Plain>(systems_, systems_.weights, system));
    }
  }

 private:
  using Real = typename N::Real;
  using Plain = typename N::Plain;

  /// The moves then ask for nothing.
  Ahead take_over_prefetching() {
    if (task_.method == Method::kQr || a_.rows != a_.columns) return {};
    const bool is_lower = task_.method == Method::kCholesky;
    Ahead ahead{given_.hand_over_prefetching(a_.columns, is_lower), {}};
    if (task_.writes_factors)
      ahead.output =
          written_.hand_over_prefetching(a_.columns, is_lower && task_.keeps_upper, false);
    return ahead;
  }

  void factor(const Ahead& ahead) {
    switch (task_.method) {
      case Method::kLu: return factor_by_lu(a_, pivots_.data(), ahead);
      case Method::kCholesky: return factor_by_cholesky(a_, ahead);
      case Method::kQr: return householder_.factor(a_, pivots_.data(), systems_.least_share);
    }
  }

  /// False if the pivots are impossible.
  bool load_notes(int system) {
    const auto* const given = locate<const std::int32_t>(systems_, systems_.pivots, system);
    const auto* const next = locate<const std::int32_t>(systems_, systems_.pivots,
                                                        std::min(system + 1, systems_.count - 1));
    for (int k = 0; k < a_.columns; ++k) {
      cpu::prefetch_line(reinterpret_cast<std::uintptr_t>(next + k * systems_.pivots.row_stride));
      const int pivot = given[k * systems_.pivots.row_stride];
      if (!is_possible_pivot(pivot, k, a_.columns)) return false;
      pivots_[k] = pivot - 1;
    }
    if (task_.method == Method::kQr) {
      std::copy_n(locate<const Plain>(systems_, systems_.weights, system), systems_.order + 1,
                  householder_.weights().begin());
    }
    return true;
  }

  [[nodiscard]] HWY_INLINE N diagonal(int k) const {
    if (!is_streamed_) return N::spread(a_.entry(k, k));
    const Plain& entry = given_(k, k);
    return {N::all(entry.front()).re, N::all(entry.back()).re};
  }

  /// Solves with one triangle.
  template <bool Lower, bool UnitDiagonal>
  void sweep(Strips<N> y) {
    if (y.columns == 1) {
      if constexpr (!Lower && !UnitDiagonal) {
        if (task_.method == Method::kCholesky) return sweep_one<false, false, true>(y);
      }
      return sweep_one<Lower, UnitDiagonal, false>(y);
    }
    const int order = a_.columns;
    const auto strips = static_cast<int>(ceil_div(order, N::kLanes));
    const bool is_triangular = Lower && task_.inverts;
    for (int step = 0; step < strips; ++step) {
      check_interrupt_at_strip(step, order);
      const int index = Lower ? step : strips - 1 - step;
      solve_strip<Lower, UnitDiagonal, N>(
          {Lower ? lower_strip(index) : upper_strip(index), index, order}, y, 0,
          is_triangular ? end_of_lower<N>(index, order) : y.columns, is_triangular);
    }
  }

  template <bool Lower, bool UnitDiagonal, bool Adjoint>
  HWY_INLINE void sweep_one(Strips<N> y) {
    if (!is_streamed_) return sweep_held_column<Lower, UnitDiagonal, Adjoint>(a_, y);
    // Cholesky's two sweeps read the same memory.
    const bool is_cholesky = task_.method == Method::kCholesky;
    if (Lower) next_ = given_.hand_over_prefetching(a_.columns, is_cholesky);
    sweep_column<Lower, UnitDiagonal, Adjoint>(Adjoint ? given_.transposed() : given_, y, next_,
                                               is_cholesky);
  }

  const Real* lower_strip(int index) {
    if (!is_streamed_) return a_.at(index, 0);
    Real* const strip = one_strip_.first(1, 0).data;
    given_.template move_strip<true>(index, a_.rows, 0, end_of_lower<N>(index, a_.columns), strip);
    return strip;
  }

  const Real* upper_strip(int index) {
    const bool is_adjoint = task_.method == Method::kCholesky;
    if (!is_streamed_ && !is_adjoint) return a_.at(index, 0);
    const Strips<N> strip = one_strip_.first(1, a_.columns);
    const int top = index * N::kLanes;
    if (!is_streamed_) {
      for (int other = index; other * N::kLanes < a_.columns; ++other)
        copy_adjoint(a_, index, other, strip.at(0, other * N::kLanes));
      return strip.data;
    }
    (is_adjoint ? given_.transposed() : given_)
        .template move_strip<true>(index, a_.rows, top, a_.columns, strip.data);
    for (int column = top; N::kComplex && is_adjoint && column < a_.columns; ++column) {
      N::load(strip.at(0, column)).conjugate().store(strip.at(0, column));
    }
    return strip.data;
  }

  void store_lower(const Outside<N>& to) const {
    const Strips<N> a = a_;
    for (int strip = 0; strip < a.strips(); ++strip) {
      const int top = strip * N::kLanes;
      const int end = task_.keeps_upper ? end_of_lower<N>(strip, a.columns) : a.columns;
      // The square on the diagonal is stored whole.
      Real* const upper = one_strip_.first(1, 0).data;
      if (task_.keeps_upper) to.template move_strip<true>(strip, a.rows, top, end, upper);
      for (int column = top; column < end; ++column) {
        const N above = task_.keeps_upper ? N::load(upper + column * N::kSize) : N::all(0);
        N::select(rows_before<N>(strip, column), above, N::load(a.at(strip, column)))
            .store(a.at(strip, column));
      }
      to.template move_strip<false>(strip, a.rows, 0, end, a.at(strip, 0));
    }
  }

  const Task& task_;
  const Systems& systems_;
  bool is_streamed_;
  StripMemory<N> memory_;
  StripMemory<N> one_strip_;
  std::vector<int> pivots_;
  Householder<N> householder_;
  Strips<N> a_{};
  Outside<N> given_;
  Outside<N> written_;
  cpu::RowPrefetcher next_;
};

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
