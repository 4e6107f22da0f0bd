// Moves what is short, a lane at a time: orders, pivots, weights, determinants and the info.

#if defined(NUMKILN_LINALG_CPU_LANES_NOTES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_LANES_NOTES_INL
#undef NUMKILN_LINALG_CPU_LANES_NOTES_INL
#else
#define NUMKILN_LINALG_CPU_LANES_NOTES_INL
#endif

#include <algorithm>

#include "linalg/cpu/determinant-inl.hpp"
#include "linalg/cpu/kernels.hpp"
#include "linalg/cpu/lanes/workspace-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// Calls `visit(group, lane, system)` for every lane, also those that repeat the last system.
template <class N, class Visit>
HWY_INLINE void for_each_lane(const Workspace<N>& work, const Visit& visit) {
  const int last = work.first_system() + work.systems() - 1;
  for (int index = 0, groups = work.groups(); index < groups; ++index) {
    const Group<N> group = work[index];
    for (int lane = 0, first = work.system_of(index, 0); lane < N::kLanes; ++lane) {
      visit(group, lane, std::min(first + lane, last));
    }
  }
}

/// Calls `visit(group, lane, first)` with the first element of each lane's operand.
template <class T, class N, class Visit>
HWY_INLINE void for_each_operand(const Workspace<N>& work, const Systems& systems,
                                 const Operand& operand, const Visit& visit) {
  const bool is_even = systems.batch_rank == 1 && !operand.is_pointer_array;
  T* const data = static_cast<T*>(operand.data);
  const Int64 step = operand.batch_strides[0];
  for_each_lane(work, [&](Group<N> group, int lane, int system) {
    visit(group, lane, is_even ? data + system * step : locate<T>(systems, operand, system));
  });
}

template <class N>
void load_orders(const Workspace<N>& work, const Systems& systems) {
  for_each_lane(work, [&](Group<N> group, int lane, int system) {
    group.orders()[lane] = own_order(systems, system);
  });
}

/// The pivots are LAPACK's. An impossible one sets the info, and exchanges nothing.
template <class N>
HWY_NOINLINE void load_pivots(const Workspace<N>& work, const Systems& systems) {
  const Int64 stride = systems.pivots.row_stride;
  for_each_operand<const std::int32_t>(work, systems, systems.pivots,
                                       [stride](Group<N> group, int lane, const auto* pivots) {
#pragma GCC unroll 4
                                         for (int k = 0; k < group.order; ++k)
                                           group.pivots(k)[lane] = pivots[k * stride];
                                       });
  const typename N::IndexTag tag;
  for (int index = 0; index < work.groups(); ++index) {
    const Group<N> group = work[index];
    const auto orders =
        systems.orders.data != nullptr ? hn::Load(tag, group.orders()) : hn::Set(tag, group.order);
    auto info = hn::Load(tag, group.info());
    for (int k = 0; k < group.order; ++k) {
      // checked_pivot, for all lanes.
      const auto step = hn::Set(tag, k);
      const auto pivots = hn::Load(tag, group.pivots(k));
      const auto possible = hn::AndNot(hn::Gt(pivots, orders), hn::Gt(pivots, step));
      info = hn::IfThenElse(hn::AndNot(possible, hn::Lt(step, orders)), hn::Set(tag, kBadPivots),
                            info);
      hn::Store(hn::IfThenElse(possible, hn::Sub(pivots, hn::Set(tag, 1)), step), tag,
                group.pivots(k));
    }
    hn::Store(info, tag, group.info());
  }
}

template <class N>
HWY_NOINLINE void store_pivots(const Workspace<N>& work, const Systems& systems) {
  const Int64 stride = systems.pivots.row_stride;
  const int steps = work.steps();
  const bool has_orders = systems.orders.data != nullptr;
  for_each_operand<std::int32_t>(
      work, systems, systems.pivots, [=](Group<N> group, int lane, auto* pivots) {
#pragma GCC unroll 4
        for (int k = 0; k < steps; ++k) {
          pivots[k * stride] = static_cast<std::int32_t>(group.pivots(k)[lane]) + 1;
        }
        for (int k = 0; has_orders && k < steps; ++k) {
          pivots[k * stride] =
              own_pivot(pivots[k * stride], k, static_cast<int>(group.orders()[lane]));
        }
      });
}

template <bool Loads, class N>
void move_weights(const Workspace<N>& work, const Systems& systems) {
  for_each_operand<typename N::Plain>(work, systems, systems.weights,
                                      [](Group<N> group, int lane, auto* weights) {
                                        for (int k = 0; k <= group.order; ++k)
                                          move_number<Loads, N>(group.weight(k) + lane, weights[k]);
                                      });
}

template <class N>
HWY_NOINLINE void store_determinants(const Workspace<N>& work, const Systems& systems) {
  const typename N::IndexTag tag;
  for (int index = 0; index < work.groups(); ++index) {
    const Group<N> group = work[index];
    Determinant<N> determinant;
    for (int k = 0; k < group.order; ++k) {
      determinant.multiply(N::load(group.at(k, k)),
                           N::below(hn::Set(tag, k), hn::Load(tag, group.pivots(k))));
      determinant.settle();
    }
    determinant.store(systems, work.system_of(index, 0),
                      std::min(N::kLanes, work.systems() - index * N::kLanes));
  }
}

/// Writes the info, and returns whether all of it is zero.
template <class N>
[[nodiscard]] bool report_all(const Workspace<N>& work, const Problem& problem) {
  const Systems& systems = problem.systems;
  const typename N::IndexTag tag;
  if (systems.orders.data != nullptr) {
    for_each_lane(work, [](Group<N> group, int lane, int /*system*/) {
      group.info()[lane] =
          own_info(static_cast<int>(group.info()[lane]), static_cast<int>(group.orders()[lane]));
    });
  }
  auto any = hn::Zero(tag);
  for (int index = 0; index < work.groups(); ++index) {
    any = hn::Or(any, hn::Load(tag, work[index].info()));
  }
  const bool all_regular = hn::AllTrue(tag, hn::Eq(any, hn::Zero(tag)));
  const Operand& info = systems.info;
  if (all_regular && info.data == nullptr) return true;
  if (all_regular && systems.batch_rank == 1 && info.batch_strides[0] == 1 &&
      !info.is_pointer_array) {
    std::fill_n(static_cast<std::int32_t*>(info.data) + work.first_system(), work.systems(), 0);
    return true;
  }
  for_each_lane(work, [&](Group<N> group, int lane, int system) {
    report(problem, system, static_cast<int>(group.info()[lane]));
  });
  return all_regular;
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
