// Shares a batch among the threads, and picks the kernel for this processor's instruction set.

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/dtypes.hpp"
#include "linalg/flops.hpp"
#include "linalg/problem.hpp"
#include "runtime/cpu/context.hpp"
#include "runtime/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/cpu/dispatch.cpp"
#include <hwy/foreach_target.h>

#include "linalg/cpu/lane_per_system-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {
namespace {

/// Both forms do the same arithmetic on a system, so they give the same bits.
template <class Real, bool Complex>
void solve_as(const Problem& problem, bool in_groups, int begin, int end) {
  if (in_groups) {
    solve_by_lanes<Numbers<hn::ScalableTag<Real>, Complex>>(problem, begin, end);
  } else {
    solve_by_lanes<Numbers<hn::CappedTag<Real, 1>, Complex>>(problem, begin, end);
  }
}

void solve_range(const Problem& problem, bool in_groups, int begin, int end) {
  switch (problem.dtype) {
    case DType::kFloat32: return solve_as<float, false>(problem, in_groups, begin, end);
    case DType::kFloat64: return solve_as<double, false>(problem, in_groups, begin, end);
    case DType::kComplex64: return solve_as<float, true>(problem, in_groups, begin, end);
    default: return solve_as<double, true>(problem, in_groups, begin, end);
  }
}

}  // namespace
}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numkiln::linalg {
namespace {

HWY_EXPORT(solve_range);

/// Beyond this, a group's matrices take too much memory for each thread.
constexpr int kLargestGroupedOrder = 256;
/// The systems in a group of the widest vectors.
constexpr std::int64_t kWidestGroup = 16;
/// About 30 microseconds, which pays for waking a thread.
constexpr double kGrainFlops = 5e5;
/// What moving one number costs, counted in flops.
constexpr double kFlopsPerMove = 16;

}  // namespace

void run_on_cpu(cpu::Context& context, const Problem& problem) {
  const Systems& systems = problem.systems;
  const int order = systems.order;
  // One or two large systems would leave most lanes to repeat them.
  const bool in_groups = order <= 16 || (order <= kLargestGroupedOrder && systems.count > 2);
  const double work =
      factor_flops(problem.dtype, order) +
      substitute_flops(problem.dtype, order, systems.right_hand_sides) +
      kFlopsPerMove * (order + 1.0) * (order + static_cast<double>(systems.right_hand_sides) + 1);
  const std::int64_t grain =
      round_up(static_cast<std::int64_t>(kGrainFlops / work) + 1, in_groups ? kWidestGroup : 1);
  context.parallel_for(systems.count, grain, [&](std::int64_t begin, std::int64_t end) {
    HWY_DYNAMIC_DISPATCH(solve_range)(problem, in_groups, static_cast<int>(begin),
                                      static_cast<int>(end));
  });
}

}  // namespace numkiln::linalg
#endif
