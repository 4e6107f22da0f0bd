// The front of solve, lu_factor and lu_solve: checks the arguments and describes the work.

#include <optional>

#include "core/shapes.hpp"
#include "core/text.hpp"
#include "linalg/arguments.hpp"
#include "linalg/flops.hpp"
#include "linalg/problem.hpp"
#include "numkiln/error.hpp"
#include "numkiln/linalg.hpp"
#include "runtime/placement.hpp"

namespace numkiln {
namespace linalg {
namespace {

enum class OnFailure : std::uint8_t { kThrow, kReportInfo };

struct Failure {
  std::int64_t system;
  int info;
};

[[noreturn]] void raise(const Arguments& arguments, const Failure& failure) {
  std::string system = concat("system ", failure.system);
  if (arguments.batch().size() > 1) {
    system += concat(", at index ", unravel(failure.system, arguments.batch()), ",");
  }
  if (failure.info == kBadPivots) {
    throw ArgumentError(concat(arguments.function(), ": pivot k must lie between k and ",
                               arguments.order(), ", counting from 1 as lu_factor does, but ",
                               system, " breaks this rule"));
  }
  throw LinAlgError(concat(arguments.function(), ": ", system, " is singular: pivot ", failure.info,
                           " of ", arguments.order(), " is zero; ", arguments.function(),
                           "_ex reports this for each system"),
                    failure.system, failure.info);
}

/// Returns `outputs`, and after them the info if it is to be reported.
std::vector<Array> run(const Arguments& arguments, const Task& task, Roles roles,
                       std::vector<runtime::Output> outputs, OnFailure on_failure,
                       const Execution& execution) {
  runtime::Job job{arguments.function(), arguments.batch(), arguments.inputs(), std::move(outputs)};
  job.flops_per_item =
      (task.factors ? factor_flops(arguments.dtype(), arguments.order()) : 0) +
      substitute_flops(arguments.dtype(), arguments.order(), arguments.right_hand_sides());
  job.backends.cpu = [&](cpu::Context& context, const runtime::Part& part) {
    spread_columns(describe(part, task, roles),
                   [&](const Problem& problem) { run_on_cpu(context, problem); });
  };
  job.backends.cuda = [&](cuda::Context& context, const runtime::Part& part) {
    spread_columns(describe(part, task, roles),
                   [&](const Problem& problem) { run_on_cuda(context, problem); });
  };

  std::optional<Failure> failure;
  if (on_failure == OnFailure::kReportInfo) {
    roles.info = static_cast<int>(job.outputs.size());
    job.outputs.push_back({DType::kInt32, arguments.batch()});
  } else {
    job.summary = {1, [&](std::span<const std::int64_t> values, std::int64_t first_item) {
                     const auto code = static_cast<UInt64>(values[0]);
                     if (code == 0 || failure) return;
                     failure = {first_item + failed_system(code), failed_info(code)};
                   }};
  }
  std::vector<Array> results = runtime::run(job, execution);
  if (failure) raise(arguments, *failure);
  return results;
}

std::vector<Array> solve(const Array& a, const Array& b, const SolveOptions& options,
                         OnFailure on_failure) {
  Arguments arguments("solve", "a", a);
  arguments.add_right_hand_sides(b, options.vector);
  return run(arguments, Task{}, {.b = 1, .x = 0},
             {{arguments.dtype(), arguments.solution_shape(), options.out}}, on_failure,
             options.execution);
}

std::vector<Array> lu_factor(const Array& a, const LuFactorOptions& options, OnFailure on_failure) {
  const Arguments arguments("lu_factor", "a", a);
  return run(arguments, {.writes_factors = true}, {.factors = 0, .pivots = 1},
             {{arguments.dtype(), a.shape()}, {DType::kInt32, leading(a.shape(), a.rank() - 1)}},
             on_failure, options.execution);
}

std::vector<Array> lu_solve(const Array& lu, const Array& pivots, const Array& b,
                            const LuSolveOptions& options, OnFailure on_failure) {
  Arguments arguments("lu_solve", "lu", lu);
  arguments.add_pivots(pivots);
  arguments.add_right_hand_sides(b, options.vector);
  return run(arguments, {.factors = false, .trans = options.trans},
             {.b = 2, .given_pivots = 1, .x = 0},
             {{arguments.dtype(), arguments.solution_shape(), options.out}}, on_failure,
             options.execution);
}

}  // namespace
}  // namespace linalg

using linalg::OnFailure;

Array solve(const Array& a, const Array& b, const SolveOptions& options) {
  return linalg::solve(a, b, options, OnFailure::kThrow)[0];
}

Solution solve_ex(const Array& a, const Array& b, const SolveOptions& options) {
  const std::vector<Array> results = linalg::solve(a, b, options, OnFailure::kReportInfo);
  return {results[0], results[1]};
}

LuFactors lu_factor(const Array& a, const LuFactorOptions& options) {
  const std::vector<Array> results = linalg::lu_factor(a, options, OnFailure::kThrow);
  return {results[0], results[1]};
}

LuFactorsWithInfo lu_factor_ex(const Array& a, const LuFactorOptions& options) {
  const std::vector<Array> results = linalg::lu_factor(a, options, OnFailure::kReportInfo);
  return {results[0], results[1], results[2]};
}

Array lu_solve(const Array& lu, const Array& pivots, const Array& b,
               const LuSolveOptions& options) {
  return linalg::lu_solve(lu, pivots, b, options, OnFailure::kThrow)[0];
}

Solution lu_solve_ex(const Array& lu, const Array& pivots, const Array& b,
                     const LuSolveOptions& options) {
  const std::vector<Array> results =
      linalg::lu_solve(lu, pivots, b, options, OnFailure::kReportInfo);
  return {results[0], results[1]};
}

}  // namespace numkiln
