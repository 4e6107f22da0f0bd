// Householder's QR with column pivoting on every lane at once. The norms of the columns are summed
// afresh in the pass that updates them, which costs little and cannot drift. The matrix and the
// right-hand sides are first scaled by one power of two, so that no square overflows.

#if defined(NUMKILN_LINALG_CPU_LANES_HOUSEHOLDER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_LANES_HOUSEHOLDER_INL
#undef NUMKILN_LINALG_CPU_LANES_HOUSEHOLDER_INL
#else
#define NUMKILN_LINALG_CPU_LANES_HOUSEHOLDER_INL
#endif

#include <algorithm>

#include "linalg/cpu/lanes/pivoting-inl.hpp"
#include "linalg/cpu/reflect-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// Of the columns from `column` up to `end`.
template <class N>
HWY_INLINE typename N::Indices largest_magnitude(Group<N> group, int column, int end) {
  auto largest = hn::Zero(typename N::IndexTag());
  for (; column < end; ++column) {
    for (int row = 0; row < group.rows; ++row) {
      largest = hn::Max(largest, N::load(group.at(row, column)).magnitude());
    }
  }
  return largest;
}

/// Applies reflector `k` to the columns from `column` up to `end`, and with `Measures` notes the
/// norms of what is left of them.
template <bool Measures, int Width = 4, class N>
HWY_INLINE void reflect(Group<N> group, int k, int column, int end, cpu::Prefetcher& prefetcher) {
  for (; column + Width <= end; column += Width) {
    N shares[Width];
    for (int j = 0; j < Width; ++j)
      shares[j] = N::load(group.at(k, column + j)).scaled(N::all(-1).re);
    sum_rows(k + 1, group.rows, shares, [&](int row, N(&sums)[Width]) HWY_ATTR {
      prefetcher.tick<N::kParts>();
      const N u = N::load(group.at(row, k));
      for (int j = 0; j < Width; ++j) {
        sums[j] = sums[j].minus_conjugate_product(N::load(group.at(row, column + j)), u);
      }
    });
    const N weight = N::load(group.weight(k));
    N norms[Width];
    for (int j = 0; j < Width; ++j) {
      shares[j] = shares[j].times(weight);
      N::load(group.at(k, column + j)).plus(shares[j]).store(group.at(k, column + j));
      shares[j] = shares[j].scaled(N::all(-1).re);
      norms[j] = N::all(0);
    }
    sum_rows(k + 1, group.rows, norms, [&](int row, N(&sums)[Width]) HWY_ATTR {
      const N u = N::load(group.at(row, k));
      for (int j = 0; j < Width; ++j) {
        const N value = N::load(group.at(row, column + j)).minus_product(u, shares[j]);
        value.store(group.at(row, column + j));
        if constexpr (Measures) sums[j].re = value.add_square_to(sums[j].re);
      }
    });
    for (int j = 0; Measures && j < Width; ++j) {
      hn::Store(norms[j].re, typename N::D(), group.squared_norm(column + j));
    }
  }
  if constexpr (Width > 1) reflect<Measures, Width / 2>(group, k, column, end, prefetcher);
}

template <class N>
HWY_INLINE void scale_and_measure(Group<N> group, cpu::Prefetcher& prefetcher) {
  const auto scale = normalizer<N>(largest_magnitude(group, 0, group.order));
  N::of(scale).store(group.weight(group.order));
  for (int column = 0; column < group.order; ++column) {
    N norm[]{N::all(0)};
    sum_rows(0, group.rows, norm, [&](int row, N(&sum)[1]) HWY_ATTR {
      prefetcher.tick<N::kParts>();
      const N value = N::load(group.at(row, column)).scaled(scale);
      value.store(group.at(row, column));
      sum[0].re = value.add_square_to(sum[0].re);
    });
    hn::Store(norm[0].re, typename N::D(), group.squared_norm(column));
  }
}

/// Brings the longest column that is left to place `k`, and returns its squared norm.
template <class N>
HWY_INLINE typename N::Reals raise_longest_column(Group<N> group, int k) {
  const typename N::D d;
  const typename N::IndexTag tag;
  auto longest = hn::Load(d, group.squared_norm(k));
  auto pivots = hn::Set(tag, k);
  for (int column = k + 1; column < group.order; ++column) {
    const auto norm = hn::Load(d, group.squared_norm(column));
    const auto is_longer = hn::Gt(norm, longest);
    pivots = hn::IfThenElse(hn::RebindMask(tag, is_longer), hn::Set(tag, column), pivots);
    longest = hn::IfThenElse(is_longer, norm, longest);
  }
  hn::Store(pivots, tag, group.pivots(k));
  for (int column = k + 1; column < group.order; ++column) {
    const auto chosen = lanes_choosing<N>(pivots, column);
    // Among few columns nearly all are chosen, and a branch would only be mispredicted.
    if (2 * group.order > N::kLanes && hn::AllFalse(d, chosen)) continue;
    for (int row = 0; row < group.rows; ++row) {
      const N own = N::load(group.at(row, k));
      const N other = N::load(group.at(row, column));
      N::select(chosen, other, own).store(group.at(row, k));
      N::select(chosen, own, other).store(group.at(row, column));
    }
  }
  return longest;
}

template <class N>
HWY_NOINLINE void factor_by_householder(Workspace<N>& work, double least_share) {
  const auto share = hn::Set(typename N::D(), static_cast<typename N::Real>(least_share));
  cpu::Prefetcher prefetcher = work.prefetcher;
  for (int index = 0; index < work.groups(); ++index) scale_and_measure(work[index], prefetcher);
  for (int k = 0; k < work.order(); ++k) {
    for (int index = 0, groups = work.groups(); index < groups; ++index) {
      const Group<N> group = work[index];
      work.tick_columns();
      const auto squared_norm = raise_longest_column(group, k);
      const auto first = N::load(group.at(0, 0)).re;
      const Reflector<N> reflector(N::load(group.at(k, k)), squared_norm,
                                   hn::Mul(share, k == 0 ? squared_norm : hn::Mul(first, first)));
      reflector.diagonal.store(group.at(k, k));
      reflector.weight.store(group.weight(k));
      for (int row = k + 1; row < group.rows; ++row) {
        reflector.divisor.divide(N::load(group.at(row, k))).store(group.at(row, k));
      }
      reflect<true>(group, k, k + 1, group.order, prefetcher);
    }
  }
  work.prefetcher = prefetcher;
}

/// Moderates the right-hand sides, and multiplies them by Q^H.
template <class N>
HWY_NOINLINE void reflect_right_hand_sides(Workspace<N>& work, int rhs_columns) {
  const int order = work.order();
  cpu::Prefetcher prefetcher = work.prefetcher;
  for (int index = 0; index < work.groups(); ++index) {
    const Group<N> group = work[index];
    for (int column = order; column < order + rhs_columns; ++column) {
      const Moderation<N> moderation(largest_magnitude(group, column, column + 1));
      N::of(moderation.inverse).store(group.weight(column + 1));
      for (int row = 0; row < group.rows; ++row) {
        N::load(group.at(row, column)).scaled(moderation.factor).store(group.at(row, column));
      }
    }
  }
  for (int k = 0; k < order; ++k) {
    for (int index = 0, groups = work.groups(); index < groups; ++index) {
      reflect<false>(work[index], k, order, order + rhs_columns, prefetcher);
    }
  }
  work.prefetcher = prefetcher;
}

/// Undoes the scaling of the matrix and of the right-hand sides.
template <class N>
void restore_scale(Workspace<N>& work, int rhs_columns) {
  for (int index = 0; index < work.groups(); ++index) {
    const Group<N> group = work[index];
    const auto scale = N::load(group.weight(group.order)).re;
    for (int column = group.order; column < group.order + rhs_columns; ++column) {
      const auto inverse = N::load(group.weight(column + 1)).re;
      for (int row = 0; row < group.order; ++row) {
        N::load(group.at(row, column)).scaled(scale).scaled(inverse).store(group.at(row, column));
      }
    }
  }
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
