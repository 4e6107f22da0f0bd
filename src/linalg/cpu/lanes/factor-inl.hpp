// Factor: Gaussian elimination with partial pivoting on every lane at once. Panels take the steps
// that have many rows, and blended steps the rest. Both do the same arithmetic in the same order.
// An exchange leaves earlier panels and steps alone; `complete_lower` catches up on them.

#if defined(NUMKILN_LINALG_CPU_LANES_FACTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_LANES_FACTOR_INL
#undef NUMKILN_LINALG_CPU_LANES_FACTOR_INL
#else
#define NUMKILN_LINALG_CPU_LANES_FACTOR_INL
#endif

#include "linalg/cpu/lanes/blended_step-inl.hpp"
#include "linalg/cpu/lanes/panel-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// Up to this many rows, blending all of them is quicker than finding those that were chosen.
template <class N>
inline constexpr int kMostBlendedRows =
    HWY_TARGET == HWY_AVX3 ? 16 : (N::kLanes == 1 ? kPanelWidth : 12);

template <class N>
constexpr int end_of_panels(int rows) {
  return static_cast<int>(round_up(std::max(rows - kMostBlendedRows<N>, 0), kPanelWidth));
}

template <class N, int Rows>
HWY_INLINE void start_blended_steps(Workspace<N>& work, int rows, bool factors, int rhs_columns) {
  if (rows == Rows) return run_blended_steps<N, Rows>(work, factors, rhs_columns);
  if constexpr (Rows > 1) start_blended_steps<N, Rows - 1>(work, rows, factors, rhs_columns);
}

/// With `factors`, factors the matrices. Either way, applies the steps of their factorisation to
/// `rhs_columns` right-hand sides, which is the forward substitution.
template <class N>
void eliminate(Workspace<N>& work, bool factors, int rhs_columns) {
  const int end = end_of_panels<N>(work.rows());
  if (end > 0) run_panels(work, end, factors, rhs_columns);
  start_blended_steps<N, kMostBlendedRows<N>>(work, work.rows() - end, factors, rhs_columns);
}

/// Applies each exchange to the columns before it, which gives LAPACK's L. `eliminate` cannot be
/// used afterwards.
template <class N>
void complete_lower(Workspace<N>& work) {
  const int end = end_of_panels<N>(work.rows());
  // The last row has nothing to be exchanged with.
  const int last = std::min(work.order(), work.rows() - 1);
  cpu::Prefetcher prefetcher = work.prefetcher;
  for (int index = 0; index < work.groups(); ++index) {
    const Group<N> group = work[index];
    for (int k = end; k < last; ++k) {
      exchange_by_blends(group, k, end, k);
      if (end > 0) list_partners(group, k);
    }
    for (int column = 0; column < std::min(end, last); column += kPanelWidth) {
      for (int k = column + kPanelWidth; k < last; ++k) {
        exchange_rows<N, kPanelWidth>(group, k, column, prefetcher);
      }
    }
  }
  work.prefetcher = prefetcher;
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
