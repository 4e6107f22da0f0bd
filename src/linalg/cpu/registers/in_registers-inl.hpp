// The smallest orders in the usual layout: a group goes from memory through registers and back,
// with a system in each SIMD lane and no working memory. That is what keeps up with closed
// formulas, which do not pivot. It stops at the first group in which a system fails.

#if defined(NUMKILN_LINALG_CPU_REGISTERS_IN_REGISTERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_REGISTERS_IN_REGISTERS_INL
#undef NUMKILN_LINALG_CPU_REGISTERS_IN_REGISTERS_INL
#else
#define NUMKILN_LINALG_CPU_REGISTERS_IN_REGISTERS_INL
#endif

#include "linalg/cpu/determinant-inl.hpp"
#include "linalg/cpu/kernels.hpp"
#include "linalg/cpu/registers/factors-inl.hpp"
#include "linalg/cpu/registers/transfer-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

enum class Result : unsigned char { kSolution, kFactors, kInverse };

/// Solving with given factors takes about as long as fetching them. The two overlap only if the
/// requests for later groups are spread over the solve.
template <class N, int Order, bool Factors>
inline constexpr bool kPacesLoads =
    !Factors && Order * Order * N::kSize * sizeof(typename N::Real) >= kKiB;

template <Method Kind, Result Wanted, bool Factors, class N, int Order>
HWY_INLINE void store_result(const Systems& systems, int first, SmallFactors<N, Order>& factors) {
  if constexpr (Wanted == Result::kFactors) {
    move_numbers<false>(systems.factors, first, factors.a.entries);
    if constexpr (Kind == Method::kLu)
      store_packed_pivots<N>(systems.pivots, first, factors.pivots);
  } else {
    Block<N, Order, Wanted == Result::kInverse ? Order : 1> y;
    if constexpr (Wanted == Result::kInverse) {
#pragma GCC unroll 16
      for (int i = 0; i < Order * Order; ++i) y.entries[i] = N::all(i % (Order + 1) == 0 ? 1 : 0);
    } else {
      move_numbers<true>(systems.b, first, y.entries);
    }
    factors.template solve<Kind>(y, [&](int step) HWY_ATTR __attribute__((always_inline)) {
      if constexpr (kPacesLoads<N, Order, Factors>) {
        constexpr int kGroup = Order * Order * N::kSize;
        constexpr int kShare = kGroup / (2 * Order);
        prefetch_ahead<kShare, kGroup>(static_cast<const typename N::Real*>(systems.a.data) +
                                       Int64{first} * Order * Order * N::kParts + step * kShare);
      }
    });
    move_numbers<false>(systems.x, first, y.entries);
  }
}

/// Loads and factors the groups from system `first` on. A step is one chain of dependent
/// instructions, so they take it in turn, and the processor overlaps them.
template <class N, int Order, int Groups>
HWY_INLINE void eliminate_in_turn(const Systems& systems, int first,
                                  SmallFactors<N, Order> (&groups)[Groups]) {
#pragma GCC unroll 4
  for (int k = 0; k < Order; ++k) {
#pragma GCC unroll 4
    for (int group = 0; group < Groups; ++group) {
      if (k == 0) move_numbers<true>(systems.a, first + group * N::kLanes, groups[group].a.entries);
      groups[group].eliminate(k);
    }
  }
}

/// Loads one group's given factors, or finds Cholesky's. False if the given pivots are bad.
template <Method Kind, bool Factors, class N, int Order>
HWY_INLINE bool obtain_factors(const Systems& systems, int first, SmallFactors<N, Order>& factors) {
  move_numbers<true, !kPacesLoads<N, Order, Factors>>(systems.a, first, factors.a.entries);
  if constexpr (Kind == Method::kLu)
    return load_packed_pivots<N>(systems.pivots, first, factors.pivots);
  if constexpr (Factors) factors.factor_by_cholesky();
  return true;
}

template <class N, int Order, Method Kind, Result Wanted, bool Factors = true>
HWY_NOINLINE int run_groups(const Systems& systems, int first, int end) {
  constexpr bool kEliminates = Factors && Kind == Method::kLu;
  constexpr int kGroups = kEliminates && 2 * Order * Order * N::kParts <= kVectorRegisters ? 2 : 1;
  while (end - first >= kGroups * N::kLanes) {
    SmallFactors<N, Order> groups[kGroups];
    if constexpr (kEliminates) eliminate_in_turn(systems, first, groups);
#pragma GCC unroll 2
    for (SmallFactors<N, Order>& factors : groups) {
      if constexpr (!kEliminates) {
        if (!obtain_factors<Kind, Factors>(systems, first, factors)) return first;
      }
      if (factors.any_fails(Kind)) return first;
      store_result<Kind, Wanted, Factors>(systems, first, factors);
      if (auto* const info = static_cast<std::uint32_t*>(systems.info.data)) {
        hn::StoreU(hn::Zero(PivotTag<N>()), PivotTag<N>(), info + first);
      }
      first += N::kLanes;
    }
  }
  return first;
}

/// Only the diagonal outlives a step, so more groups fit.
template <class N, int Order>
HWY_NOINLINE int find_determinants(const Systems& systems, int first, int end) {
  static_assert(Order <= Determinant<N>::kMostUnsettled);
  constexpr int kGroups = Order <= 2 ? 4 : 2;
  while (end - first >= kGroups * N::kLanes) {
    SmallFactors<N, Order> groups[kGroups];
    eliminate_in_turn(systems, first, groups);
#pragma GCC unroll 4
    for (const SmallFactors<N, Order>& factors : groups) {
      Determinant<N> determinant;
#pragma GCC unroll 4
      for (int k = 0; k < Order; ++k) {
        determinant.multiply(factors.a(k, k),
                             N::below(hn::Set(typename N::IndexTag(), k), factors.pivots[k]));
        // The smaller part of a complex product may underflow, and must do so as in other kernels.
        if (N::kComplex || k + 1 == Order) determinant.settle();
      }
      N sign[]{determinant.sign()};
      typename N::Reals logarithm[]{determinant.logarithm()};
      move_numbers<false>(systems.sign, first, sign);
      move_packed<false>(typename N::D(), systems.logarithm.data, first, logarithm);
      first += N::kLanes;
    }
  }
  return first;
}

template <class N, int Order, Method Kind>
HWY_INLINE auto kernel_for(const Task& task) {
  if constexpr (Order <= kMostFactoredInRegisters) {
    if (task.writes_factors) return run_groups<N, Order, Kind, Result::kFactors>;
    if constexpr (Kind == Method::kLu) {
      if (task.inverts) return run_groups<N, Order, Kind, Result::kInverse>;
      if (task.finds_determinant) return find_determinants<N, Order>;
    }
    if (task.factors) return run_groups<N, Order, Kind, Result::kSolution>;
  }
  return run_groups<N, Order, Kind, Result::kSolution, false>;
}

template <class N, int Order = kMostSolvedInRegisters>
HWY_INLINE int run_order(const Problem& problem, int begin, int end) {
  if constexpr (Order == 0 || N::kLanes < kBlock<typename N::Real>) {
    return begin;
  } else {
    if (problem.systems.order != Order) return run_order<N, Order - 1>(problem, begin, end);
    const auto kernel = problem.task.method == Method::kLu
                            ? kernel_for<N, Order, Method::kLu>(problem.task)
                            : kernel_for<N, Order, Method::kCholesky>(problem.task);
    return kernel(problem.systems, begin, end);
  }
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
