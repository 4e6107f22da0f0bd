// Substitute: solves for a group's right-hand sides with its factors.

#if defined(NUMKILN_LINALG_CPU_LANES_SUBSTITUTE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_LANES_SUBSTITUTE_INL
#undef NUMKILN_LINALG_CPU_LANES_SUBSTITUTE_INL
#else
#define NUMKILN_LINALG_CPU_LANES_SUBSTITUTE_INL
#endif

#include "linalg/cpu/lanes/pivoting-inl.hpp"
#include "linalg/systems.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// Finds unknown `i` of `Width` columns from `column` on, in the group `offset` after `first`.
template <bool Lower, bool UnitDiagonal, bool Adjoint, int Width, class N>
HWY_INLINE void find_unknowns(Group<N> first, std::int64_t offset, int i, int column) {
  const int start = Lower ? 0 : first.order - 1;
  constexpr std::int64_t kStep = Lower ? N::kSize : -N::kSize;
  const std::int64_t entry_step = Adjoint ? kStep : kStep / N::kSize * first.column_step;
  auto* const unknown = first.at(i, column) + offset;
  const auto* entry = (Adjoint ? first.at(start, i) : first.at(i, start)) + offset;
  N values[Width];
  for (int j = 0; j < Width; ++j) values[j] = N::load(unknown + j * first.column_step);
  // The unknown that was found last comes last, so that rows overlap in the processor.
  for (const auto* known = first.at(start, column) + offset; known != unknown;
       known += kStep, entry += entry_step) {
    const N factor = N::load(entry).conjugate_if(Adjoint);
    for (int j = 0; j < Width; ++j) {
      values[j] = values[j].minus_product(factor, N::load(known + j * first.column_step));
    }
  }
  if constexpr (!UnitDiagonal) {
    const auto [scale, reciprocal] = Divisor<N>::load(first.divisor(i) + offset);
    for (N& value : values)
      value = Divisor<N>{scale, reciprocal.conjugate_if(Adjoint)}.divide(value);
  }
  for (int j = 0; j < Width; ++j) values[j].store(unknown + j * first.column_step);
}

/// Solves `rhs_columns` right-hand sides in place with one triangle of the matrix, or of its
/// conjugate transpose.
template <bool Lower, bool UnitDiagonal, bool Adjoint = false, class N>
HWY_NOINLINE void substitute(Workspace<N>& work, int rhs_columns) {
  const int order = work.order();
  const Group<N> first = work[0];
  const std::int64_t group_size = work.group_size();
  const std::int64_t end = work.groups() * group_size;
  cpu::Prefetcher prefetcher = work.prefetcher;
  for_each_block<4>(order, order + rhs_columns, [&]<int Width>(int column) HWY_ATTR {
    for (int step = 0; step < order; ++step) {
      for (std::int64_t offset = 0; offset < end; offset += group_size) {
        prefetcher.tick<N::kParts>();
        find_unknowns<Lower, UnitDiagonal, Adjoint, Width>(first, offset,
                                                           Lower ? step : order - 1 - step, column);
      }
    }
  });
  work.prefetcher = prefetcher;
}

/// Finds the info of factors from their diagonal, and if they are to solve, the divisors.
template <class N>
HWY_NOINLINE void read_diagonals(Workspace<N>& work, const Task& task, bool solves) {
  const Method method = task.method;
  const typename N::IndexTag tag;
  for (int index = 0; index < work.groups(); ++index) {
    const Group<N> group = work[index];
    auto info = hn::Zero(tag);
    for (int k = group.steps() - 1; k >= 0; --k) {
      if (!task.factors) work.tick_columns();
      const N diagonal = N::load(group.at(k, k));
      if (solves) Pivot<N>(diagonal).divisor().store(group.divisor(k));
      info = hn::IfThenElse(hn::RebindMask(tag, shows_failure(diagonal, method)),
                            hn::Set(tag, k + 1), info);
    }
    hn::Store(info, tag, group.info());
  }
}

/// Applies the exchanges of a factorisation to the right-hand sides, or undoes them.
template <class N>
void permute(Workspace<N>& work, int rhs_columns, bool undo) {
  const int order = work.order();
  for (int index = 0; index < work.groups(); ++index) {
    Group<N> top = work[index];
    top.rows = order;
    for (int step = 0; step < order; ++step) {
      exchange_by_blends(top, undo ? order - 1 - step : step, order, order + rhs_columns);
    }
  }
}

template <class N>
void conjugate(Workspace<N>& work, int rhs_columns) {
  for (int index = 0; N::kComplex && index < work.groups(); ++index) {
    const Group<N> group = work[index];
    for (int column = group.order; column < group.order + rhs_columns; ++column) {
      for (int row = 0; row < group.order; ++row) {
        N::load(group.at(row, column)).conjugate().store(group.at(row, column));
      }
    }
  }
}

/// For a transposed system the factors were loaded transposed, so the diagonal of ones belongs to
/// the upper triangle.
template <class N>
void solve_with_given_lu(Workspace<N>& work, int rhs_columns, bool transposed) {
  if (transposed) {
    substitute<true, false>(work, rhs_columns);
    substitute<false, true>(work, rhs_columns);
    permute(work, rhs_columns, true);
  } else {
    permute(work, rhs_columns, false);
    substitute<true, true>(work, rhs_columns);
    substitute<false, false>(work, rhs_columns);
  }
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
