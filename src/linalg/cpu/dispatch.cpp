// Picks a kernel, and shares a batch among the threads.

#include <algorithm>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/dtypes.hpp"
#include "linalg/cpu/kernels.hpp"
#include "linalg/flops.hpp"
#include "runtime/cpu/context.hpp"

namespace numkiln::linalg {
namespace {

/// The systems in a group of the widest vectors.
constexpr std::int64_t kWidestGroup = 16;
/// About 30 microseconds, which pays for waking a thread.
constexpr double kGrainFlops = 5e5;
/// What moving one number costs, counted in flops.
constexpr double kFlopsPerMove = 16;

/// Where the two kernels are equally fast. Strips lose most where they exchange rows, and gain most
/// from many right-hand sides.
int last_order_by_lanes(const Problem& problem) {
  constexpr int kFewRightHandSides = 4;
  if (!problem.task.factors) return component_size(problem.dtype) == 4 ? 64 : 0;
  const bool mostly_pivots =
      problem.task.method == Method::kLu && problem.systems.right_hand_sides <= kFewRightHandSides;
  if (is_complex(problem.dtype)) return mostly_pivots ? 96 : 64;
  return mostly_pivots ? 144 : 96;
}

bool goes_by_lanes(const Problem& problem) {
  const Systems& systems = problem.systems;
  const std::int64_t entries = std::int64_t{systems.rows} * std::max(systems.order, 1);
  // The bits of QR depend on the kernel, so the size of the batch must have no say.
  if (problem.task.method == Method::kQr) return entries <= 32 * 32;
  // One or two systems would leave most lanes to repeat them.
  if (entries <= 16 * 16 || (entries <= 48 * 48 && systems.count > 2)) return true;
  // A group then fills much of the second-level cache, and a thread needs one to itself.
  const Int64 last = last_order_by_lanes(problem);
  return systems.count >= 16 * kWidestGroup && entries <= last * last;
}

bool fits_registers(const Problem& problem) {
  const auto& [dtype, task, systems] = problem;
  const int order = systems.order;
  const auto packed = [&](const Operand& operand, Int64 rows, Int64 columns = 1) {
    return operand.data == nullptr || is_packed(systems, operand, rows, columns);
  };
  const Int64 columns = systems.right_hand_sides;
  const bool has_own_result = task.writes_factors || task.finds_determinant;
  return order <= (task.factors ? kMostFactoredInRegisters : kMostSolvedInRegisters) &&
         systems.rows == order && task.method != Method::kQr && task.trans == Transpose::kNone &&
         !task.keeps_upper && systems.orders.data == nullptr &&
         (task.inverts || columns == (has_own_result ? 0 : 1)) && packed(systems.a, order, order) &&
         packed(systems.factors, order, order) && packed(systems.b, order) &&
         packed(systems.x, order, columns) && packed(systems.pivots, order) &&
         packed(systems.sign, 1) && packed(systems.logarithm, 1) && packed(systems.info, 1);
}

void run_mostly_in_registers(const Problem& problem, int begin, int end) {
  /// After a failure: enough to pay for the other kernel's start, should failures be common.
  constexpr int kDetour = 1024;
  while ((begin = run_in_registers(problem, begin, end)) < end) {
    const int next = begin + std::min(end - begin, kDetour);
    run_by_lanes(problem, std::exchange(begin, next), next);
  }
}

}  // namespace

void run_on_cpu(cpu::Context& context, const Problem& problem) {
  const Systems& systems = problem.systems;
  const bool by_lanes = goes_by_lanes(problem);
  auto run = by_lanes ? run_by_lanes : run_by_strips;
  if (fits_registers(problem)) run = run_mostly_in_registers;
  const double moves =
      (systems.rows + 1.0) * (systems.order + static_cast<double>(systems.right_hand_sides) + 1);
  const double work = kFlopsPerMove * moves + flops_of(problem.dtype, problem.task, systems.rows,
                                                       systems.order, systems.right_hand_sides);
  const std::int64_t grain =
      round_up(static_cast<std::int64_t>(kGrainFlops / work) + 1, by_lanes ? kWidestGroup : 1);
  context.parallel_for(systems.count, grain, [&](std::int64_t begin, std::int64_t end) {
    run(problem, static_cast<int>(begin), static_cast<int>(end));
  });
}

}  // namespace numkiln::linalg
