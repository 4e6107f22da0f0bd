// Factor: Gaussian elimination with partial pivoting on every lane of a group at once, by panels.
//
// Lanes choose different pivots, so an exchange blends the top row with each row that some lane
// chose. It covers the panel and the columns to its right; `complete_lower` catches up on the rest.
// An unrolled order (`Order` above 0) is a single panel.

#if defined(NUMKILN_LINALG_CPU_FACTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_FACTOR_INL
#undef NUMKILN_LINALG_CPU_FACTOR_INL
#else
#define NUMKILN_LINALG_CPU_FACTOR_INL
#endif

#include "linalg/cpu/group-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// A panel and the columns that it updates stay in the first-level cache up to order 32.
inline constexpr int kPanelWidth = 4;

/// The columns updated together: their rows of U fill half of the registers.
template <class N>
inline constexpr int kStripWidth = (HWY_TARGET == HWY_AVX3 || !HWY_ARCH_X86 ? 4 : 2) / N::kParts;

/// Applies the exchange of step `k` to `Width` columns.
template <class N, int Order, int Width>
HWY_INLINE void exchange_rows(const Group<N>& group, int k, typename N::Real* columns) {
  const Extents<N, Order> size(group);
  const typename N::IndexTag tag;
  const auto pivot = hn::Load(tag, group.pivots + std::int64_t{k} * N::kLanes);
  const auto* const partners = group.partners + std::int64_t{k} * N::kLanes;
  const int count = Order > 0 ? Order - 1 - k : static_cast<int>(group.partner_counts[k]);
  N top[Width];
  for (int j = 0; j < Width; ++j) top[j] = N::load(columns + size.at(k, j));
  for (int partner = 0; partner < count; ++partner) {
    const typename N::Index row = Order > 0 ? k + 1 + partner : partners[partner];
    const auto chosen = hn::RebindMask(typename N::D(), hn::Eq(pivot, hn::Set(tag, row)));
    for (int j = 0; j < Width; ++j) {
      const N other = N::load(columns + size.at(row, j));
      N::select(chosen, top[j], other).store(columns + size.at(row, j));
      top[j] = N::select(chosen, other, top[j]);
    }
  }
  for (int j = 0; j < Width; ++j) top[j].store(columns + size.at(k, j));
}

/// Finds the first largest entry of `column` from row `k` on, and notes it or its being zero.
template <class N, int Order>
HWY_INLINE void choose_pivot(Group<N>& group, int k, const typename N::Real* column) {
  const Extents<N, Order> size(group);
  const typename N::IndexTag tag;
  auto pivot = hn::Set(tag, k);
  auto largest = N::load(column + size.at(k, 0)).magnitude();
  for (int row = k + 1; row < size.order(); ++row) {
    const auto candidate = N::load(column + size.at(row, 0)).magnitude();
    pivot = hn::IfThenElse(hn::Gt(candidate, largest), hn::Set(tag, row), pivot);
    largest = hn::Max(largest, candidate);
  }
  hn::Store(pivot, tag, group.pivots + std::int64_t{k} * N::kLanes);
  const auto info = hn::Load(tag, group.info);
  const auto first_zero = hn::Eq(hn::Or(largest, info), hn::Zero(tag));
  hn::Store(hn::IfThenElse(first_zero, hn::Set(tag, k + 1), info), tag, group.info);
  if constexpr (Order == 0) group.list_partners(k);
}

/// Factors the `Width` columns from `first` on, from their column `Step` on.
template <class N, int Order, int Width, int Step = 0>
HWY_INLINE void factor_panel(Group<N>& group, int first) {
  const Extents<N, Order> size(group);
  typename N::Real* const panel = group.matrix + size.at(0, first);
  const int k = first + Step;
  group.prefetcher.request(N::kParts * (size.order() + 1) / 2);
  choose_pivot<N, Order>(group, k, panel + size.at(0, Step));
  exchange_rows<N, Order, Width>(group, k, panel);

  N top[Width];
  for (int j = Step; j < Width; ++j) top[j] = N::load(panel + size.at(k, j));
  const auto divisor = Divisor<N>::of(top[Step]);
  divisor.store(group.divisors + k * Divisor<N>::kSize);
  for (int row = k + 1; row < size.order(); ++row) {
    const N multiplier = divisor.divide(N::load(panel + size.at(row, Step)));
    multiplier.store(panel + size.at(row, Step));
    for (int j = Step + 1; j < Width; ++j) {
      typename N::Real* const entry = panel + size.at(row, j);
      N::load(entry).minus_product(multiplier, top[j]).store(entry);
    }
  }
  if constexpr (Step + 1 < Width) factor_panel<N, Order, Width, Step + 1>(group, first);
}

/// Applies the steps of the panel of `Depth` columns from `first` on to `Width` other columns.
template <class N, int Order, int Depth, int Width>
HWY_INLINE void apply_panel(const Group<N>& group, int first, typename N::Real* columns) {
  const Extents<N, Order> size(group);
  const typename N::Real* const panel = group.matrix + size.at(0, first);
#pragma GCC unroll 8
  for (int step = 0; step < Depth; ++step) {
    exchange_rows<N, Order, Width>(group, first + step, columns);
  }

  N top[Depth][Width];
#pragma GCC unroll 8
  for (int step = 0; step < Depth; ++step) {
    for (int j = 0; j < Width; ++j) {
      N value = N::load(columns + size.at(first + step, j));
      for (int earlier = 0; earlier < step; ++earlier) {
        value =
            value.minus_product(N::load(panel + size.at(first + step, earlier)), top[earlier][j]);
      }
      top[step][j] = value;
      value.store(columns + size.at(first + step, j));
    }
  }
  for (int row = first + Depth; row < size.order(); ++row) {
    N values[Width];
    for (int j = 0; j < Width; ++j) values[j] = N::load(columns + size.at(row, j));
    for (int step = 0; step < Depth; ++step) {
      const N multiplier = N::load(panel + size.at(row, step));
      for (int j = 0; j < Width; ++j) values[j] = values[j].minus_product(multiplier, top[step][j]);
    }
    for (int j = 0; j < Width; ++j) values[j].store(columns + size.at(row, j));
  }
}

template <class N, int Depth>
HWY_NOINLINE void apply_panel_by_strips(Group<N>& group, int first, typename N::Real* columns,
                                        int count) {
  constexpr int kWidth = kStripWidth<N>;
  const Extents<N, 0> size(group);
  int column = 0;
  for (; column + kWidth <= count; column += kWidth) {
    group.prefetcher.request(N::kParts * kWidth * 4);
    apply_panel<N, 0, Depth, kWidth>(group, first, columns + size.at(0, column));
  }
  for (; kWidth > 1 && column < count; ++column) {
    apply_panel<N, 0, Depth, 1>(group, first, columns + size.at(0, column));
  }
}

/// Panels are kPanelWidth wide up to here, and single columns after.
constexpr int end_of_wide_panels(int order) { return order / kPanelWidth * kPanelWidth; }

template <class N, int Order>
void factor(Group<N>& group) {
  const typename N::IndexTag tag;
  hn::Store(hn::Zero(tag), tag, group.info);
  if constexpr (Order > 0) {
    factor_panel<N, Order, Order>(group, 0);
  } else {
    const Extents<N, 0> size(group);
    const int order = size.order();
    int k = 0;
    for (; k < end_of_wide_panels(order); k += kPanelWidth) {
      const int next = k + kPanelWidth;
      factor_panel<N, 0, kPanelWidth>(group, k);
      apply_panel_by_strips<N, kPanelWidth>(group, k, group.matrix + size.at(0, next),
                                            order - next);
    }
    for (; k < order; ++k) {
      factor_panel<N, 0, 1>(group, k);
      apply_panel_by_strips<N, 1>(group, k, group.matrix + size.at(0, k + 1), order - k - 1);
    }
  }
}

/// Applies the steps of `factor` to the first `count` right-hand sides.
template <class N, int Order>
HWY_INLINE void eliminate(Group<N>& group, int count) {
  const Extents<N, Order> size(group);
  if constexpr (Order > 0) {
    for (int column = 0; column < count; ++column) {
      apply_panel<N, Order, Order, 1>(group, 0, group.rhs + size.at(0, column));
    }
  } else {
    int k = 0;
    for (; k < end_of_wide_panels(size.order()); k += kPanelWidth) {
      apply_panel_by_strips<N, kPanelWidth>(group, k, group.rhs, count);
    }
    for (; k < size.order(); ++k) apply_panel_by_strips<N, 1>(group, k, group.rhs, count);
  }
}

/// Applies each exchange to the panels before it, which gives LAPACK's L. `eliminate` must be done.
template <class N>
void complete_lower(Group<N>& group) {
  const Extents<N, 0> size(group);
  int column = 0;
  for (; column < end_of_wide_panels(size.order()); column += kPanelWidth) {
    for (int k = column + kPanelWidth; k < size.order(); ++k) {
      exchange_rows<N, 0, kPanelWidth>(group, k, group.matrix + size.at(0, column));
    }
  }
  for (; column < size.order(); ++column) {
    for (int k = column + 1; k < size.order(); ++k) {
      exchange_rows<N, 0, 1>(group, k, group.matrix + size.at(0, column));
    }
  }
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
