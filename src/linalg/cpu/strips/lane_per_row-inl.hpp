// Takes one system after another through load, factor, substitute and store, with a row in each
// SIMD lane. The working memory is that of one matrix, and a system with an order of its own costs
// only what that order does.

#if defined(NUMKILN_LINALG_CPU_STRIPS_LANE_PER_ROW_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_STRIPS_LANE_PER_ROW_INL
#undef NUMKILN_LINALG_CPU_STRIPS_LANE_PER_ROW_INL
#else
#define NUMKILN_LINALG_CPU_STRIPS_LANE_PER_ROW_INL
#endif

#include <algorithm>

#include "core/interrupt.hpp"
#include "linalg/cpu/kernels.hpp"
#include "linalg/cpu/strips/factors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

template <class N>
class LanePerRow {
 public:
  LanePerRow(const Problem& problem, int begin, int end)
      : problem_(problem),
        task_(problem.task),
        systems_(problem.systems),
        begin_(begin),
        end_(end),
        block_(task_.inverts ? systems_.order
                             : static_cast<int>(std::min(systems_.right_hand_sides, kRhsBlock))),
        factors_(problem),
        columns_(block_ > 0 ? systems_.rows : 0, block_) {}

  void run() {
    for (int system = begin_; system < end_; ++system) {
      check_interrupt();
      const int own = own_order(systems_, system);
      order_ = std::max(own, 0);
      rows_ = systems_.rows == systems_.order ? order_ : systems_.rows;
      const int info = own_info(factors_.take(system, rows_, order_), own);
      report(problem_, system, info);
      for (Int64 first = 0; first < systems_.right_hand_sides; first += block_) {
        check_interrupt();
        solve_block(system, first, info == 0);
      }
      if (task_.finds_determinant) factors_.store_determinant(system);
      if (task_.writes_factors) {
        factors_.store(system);
        pad({systems_, systems_.factors, system}, systems_.rows, systems_.order, rows_, order_);
      }
    }
  }

 private:
  using Plain = typename N::Plain;

  static constexpr Int64 kRhsBlock = 128;

  void solve_block(int system, Int64 first, bool is_regular) {
    const auto count = static_cast<int>(std::min<Int64>(systems_.right_hand_sides - first, block_));
    const Outside<N> x(systems_, systems_.x, system, first);
    if (!is_regular) {
      const Strips<N> blank = columns_.first(systems_.order, count);
      rewrite(blank, [](int, int, const N&) HWY_ATTR { return N::not_a_number(); });
      return x.template move<false>(blank);
    }
    Strips<N> y = columns_.first(rows_, task_.inverts ? order_ : count);
    if (task_.inverts) {
      rewrite(y, [](int strip, int column, const N&) HWY_ATTR {
        return around_row(strip, column, N::all(0), N::all(1), N::all(0));
      });
    } else {
      Outside<N>(systems_, systems_.b, system, first).template move<true>(y);
    }
    conjugate_if_wanted(y);
    factors_.solve(y);
    conjugate_if_wanted(y);
    y.rows = order_;
    x.template move<false>(y);
    pad(x, systems_.order, count, y.rows, y.columns);
  }

  /// A^H x = b is A^T conj(x) = conj(b).
  void conjugate_if_wanted(Strips<N> y) const {
    if (!N::kComplex || task_.trans != Transpose::kConjugateTranspose) return;
    rewrite(y, [](int, int, const N& value) HWY_ATTR { return value.conjugate(); });
  }

  /// Fills what lies beyond the leading part of a result: with the identity if columns are missing,
  /// and else with zeros.
  static void pad(const Outside<N>& result, int rows, int columns, int own_rows, int own_columns) {
    for (int row = own_columns < columns ? 0 : own_rows; row < rows; ++row) {
      if (columns > kLargestQuickOrder) check_interrupt();
      for (int column = row < own_rows ? own_columns : 0; column < columns; ++column) {
        result(row, column) = row == column && column >= own_columns ? Plain{1} : Plain{};
      }
    }
  }

  const Problem& problem_;
  const Task& task_;
  const Systems& systems_;
  int begin_;
  int end_;
  int block_;
  Factors<N> factors_;
  StripMemory<N> columns_;
  /// Of the system in hand.
  int rows_ = 0;
  int order_ = 0;
};

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
