// Substitute: solves for a group's right-hand sides with its factors.

#if defined(NUMKILN_LINALG_CPU_SUBSTITUTE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_SUBSTITUTE_INL
#undef NUMKILN_LINALG_CPU_SUBSTITUTE_INL
#else
#define NUMKILN_LINALG_CPU_SUBSTITUTE_INL
#endif

#include "linalg/cpu/factor-inl.hpp"
#include "linalg/systems.hpp"
#include "numkiln/linalg.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// Solves one column in place with one triangle of the matrix.
template <class N, int Order, bool Lower, bool UnitDiagonal>
HWY_INLINE void substitute(const Group<N>& group, typename N::Real* HWY_RESTRICT column) {
  const Extents<N, Order> size(group);
  const typename N::Real* const HWY_RESTRICT matrix = group.matrix;
  const typename N::Real* const HWY_RESTRICT divisors = group.divisors;
  for (int step = 0; step < size.order(); ++step) {
    const int k = Lower ? step : size.order() - 1 - step;
    N known = N::load(column + size.at(k, 0));
    if constexpr (!UnitDiagonal) {
      known = Divisor<N>::load(divisors + k * Divisor<N>::kSize).divide(known);
      known.store(column + size.at(k, 0));
    }
    for (int row = Lower ? k + 1 : 0; row < (Lower ? size.order() : k); ++row) {
      typename N::Real* const entry = column + size.at(row, 0);
      N::load(entry).minus_product(N::load(matrix + size.at(row, k)), known).store(entry);
    }
  }
}

/// Solves the first `count` right-hand sides after `factor`.
template <class N, int Order>
void solve_after_factor(Group<N>& group, int count) {
  const Extents<N, Order> size(group);
  eliminate<N, Order>(group, count);
  for (int column = 0; column < count; ++column) {
    substitute<N, Order, false, false>(group, group.rhs + size.at(0, column));
  }
}

/// Does for loaded factors what `factor` does besides the arithmetic. `pivots` holds LAPACK's.
template <class N>
void adopt_factors(Group<N>& group) {
  const Extents<N, 0> size(group);
  const typename N::IndexTag tag;
  auto info = hn::Zero(tag);
  for (int k = 0; k < size.order(); ++k) {
    const N diagonal = N::load(group.matrix + size.at(k, k));
    Divisor<N>::of(diagonal).store(group.divisors + k * Divisor<N>::kSize);
    const auto first_zero = hn::Eq(hn::Or(diagonal.magnitude(), info), hn::Zero(tag));
    info = hn::IfThenElse(first_zero, hn::Set(tag, k + 1), info);
  }
  hn::Store(info, tag, group.info);
  for (int k = 0; k < size.order(); ++k) {
    for (int lane = 0; lane < N::kLanes; ++lane) {
      auto& pivot = group.pivots[std::int64_t{k} * N::kLanes + lane];
      const bool possible = is_possible_pivot(static_cast<int>(pivot), k, size.order());
      pivot = possible ? pivot - 1 : k;
      if (!possible) group.info[lane] = kBadPivots;
    }
    group.list_partners(k);
  }
}

template <class N>
void conjugate(const Group<N>& group, typename N::Real* column) {
  for (int row = 0; N::kComplex && row < group.order; ++row) {
    const N value = N::load(column + row * N::kSize);
    N{value.re, hn::Neg(value.im)}.store(column + row * N::kSize);
  }
}

/// Solves the first `count` right-hand sides after `adopt_factors`. For a transposed system the
/// factors were loaded transposed, so the diagonal of ones belongs to the upper triangle.
template <class N>
void solve_with_given_factors(Group<N>& group, int count, Transpose trans) {
  const Extents<N, 0> size(group);
  for (int index = 0; index < count; ++index) {
    typename N::Real* const column = group.rhs + size.at(0, index);
    if (trans == Transpose::kNone) {
      for (int k = 0; k < size.order(); ++k) exchange_rows<N, 0, 1>(group, k, column);
      substitute<N, 0, true, true>(group, column);
      substitute<N, 0, false, false>(group, column);
      continue;
    }
    // A^H x = b is A^T conj(x) = conj(b).
    if (trans == Transpose::kConjugate) conjugate(group, column);
    substitute<N, 0, true, false>(group, column);
    substitute<N, 0, false, true>(group, column);
    for (int k = size.order() - 1; k >= 0; --k) exchange_rows<N, 0, 1>(group, k, column);
    if (trans == Transpose::kConjugate) conjugate(group, column);
  }
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
