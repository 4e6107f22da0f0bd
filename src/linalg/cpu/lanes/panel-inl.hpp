// Gaussian elimination on many rows, a panel of columns at a time. An exchange touches only the
// rows that some lane chose, and the update loads and stores each number once for the whole panel.

#if defined(NUMKILN_LINALG_CPU_LANES_PANEL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_LANES_PANEL_INL
#undef NUMKILN_LINALG_CPU_LANES_PANEL_INL
#else
#define NUMKILN_LINALG_CPU_LANES_PANEL_INL
#endif

#include "linalg/cpu/lanes/pivoting-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// The columns updated together: their rows of U fill half of the registers.
template <class N>
inline constexpr int kStripWidth = kVectorRegisters / 2 / kPanelWidth / N::kParts;

/// Factors the panel that starts at column `first`, from its column `Step` on.
template <class N, int Step = 0>
HWY_INLINE void factor_panel(Group<N> group, int first, cpu::Prefetcher& prefetcher) {
  const typename N::IndexTag tag;
  const int k = first + Step;
  if (k >= group.order) return;
  PivotSearch<N> search(N::load(group.at(k, k)), k);
  auto rows = hn::Set(tag, k);
  for (int row = k + 1; row < group.rows; ++row) {
    rows = hn::Add(rows, hn::Set(tag, 1));
    search.consider(N::load(group.at(row, k)), rows);
  }
  search.finish(group, k);
  list_partners(group, k);
  exchange_rows<N, kPanelWidth>(group, k, first, prefetcher);

  N top[kPanelWidth];
  for (int j = Step; j < kPanelWidth; ++j) top[j] = N::load(group.at(k, first + j));
  const Pivot<N> pivot(top[Step]);
  pivot.divisor().store(group.divisor(k));
  for (int row = k + 1; row < group.rows; ++row) {
    prefetcher.tick<N::kParts>();
    const N multiplier = pivot.multiplier(N::load(group.at(row, k)));
    multiplier.store(group.at(row, k));
    for (int j = Step + 1; j < kPanelWidth; ++j) {
      auto* const entry = group.at(row, first + j);
      N::load(entry).minus_product(multiplier, top[j]).store(entry);
    }
  }
  if constexpr (Step + 1 < kPanelWidth) factor_panel<N, Step + 1>(group, first, prefetcher);
}

/// Applies the steps of a factored panel to `Width` columns from `column` on.
template <class N, int Width>
HWY_INLINE void apply_panel(Group<N> group, int first, int column, cpu::Prefetcher& prefetcher) {
  for (int k = first; k < first + kPanelWidth; ++k)
    exchange_rows<N, Width>(group, k, column, prefetcher);

  N top[kPanelWidth][Width];
  // The steps before `steps` turn a row into its row of U, or update it.
  const auto update = [&](int row, int steps, N(&values)[Width]) HWY_ATTR
      __attribute__((always_inline)) {
        for (int j = 0; j < Width; ++j) values[j] = N::load(group.at(row, column + j));
        for (int step = 0; step < steps; ++step) {
          const N multiplier = N::load(group.at(row, first + step));
          for (int j = 0; j < Width; ++j)
            values[j] = values[j].minus_product(multiplier, top[step][j]);
        }
        for (int j = 0; j < Width; ++j) values[j].store(group.at(row, column + j));
      };
#pragma GCC unroll 4
  for (int step = 0; step < kPanelWidth; ++step) update(first + step, step, top[step]);
  for (int row = first + kPanelWidth; row < group.rows; ++row) {
    prefetcher.tick<N::kParts>();
    N values[Width];
    update(row, kPanelWidth, values);
  }
}

/// Runs the panels up to column `end` on every group, as `run_blended_steps` runs its steps.
template <class N>
HWY_NOINLINE void run_panels(Workspace<N>& work, int end, bool factors, int rhs_columns) {
  constexpr int kWidth = kStripWidth<N>;
  cpu::Prefetcher prefetcher = work.prefetcher;
  for (int index = 0; index < work.groups(); ++index) {
    const Group<N> group = work[index];
    const int columns = group.order + rhs_columns;
    for (int first = 0; first < std::min(end, group.order); first += kPanelWidth) {
      if (factors) factor_panel(group, first, prefetcher);
      int column = factors ? first + kPanelWidth : group.order;
      for (; column + kWidth <= columns; column += kWidth)
        apply_panel<N, kWidth>(group, first, column, prefetcher);
      for (; kWidth > 1 && column < columns; ++column)
        apply_panel<N, 1>(group, first, column, prefetcher);
    }
  }
  work.prefetcher = prefetcher;
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
