#include "expression/cpu/interpreter.hpp"

#include <atomic>

#include "core/shapes.hpp"
#include "expression/cpu/block_runner.hpp"
#include "expression/cpu/steps.hpp"

namespace numkiln::expression {
namespace {

/// Pays for waking a thread.
constexpr double kGrainNanoseconds = 30'000;

std::uint64_t compute(const Instruction& instruction, const std::vector<Instruction>& code,
                      const std::vector<std::uint64_t>& values) {
  const auto argument = [&](int which) {
    return &values[instruction.arguments[instruction.arguments[which] == kNoValue ? 0 : which]];
  };
  if (instruction.op == Op::kReinterpret || instruction.op == Op::kRefuse) return *argument(0);
  const Step step = find_step(instruction, code[instruction.arguments[0]].type);
  std::uint64_t result = 0;
  step.function(&result, argument(0), argument(1), argument(2), 1, step.callee);
  return result;
}

}  // namespace

std::optional<std::vector<std::uint64_t>> run_prologue(const Routine& routine,
                                                       std::span<const std::uint64_t> scalars) {
  std::vector<std::uint64_t> values;
  values.reserve(routine.prologue.size());
  for (const Instruction& instruction : routine.prologue) {
    if (instruction.op == Op::kConstant) {
      values.push_back(instruction.immediate);
    } else if (instruction.op == Op::kScalar) {
      values.push_back(scalars[instruction.immediate]);
    } else {
      values.push_back(compute(instruction, routine.prologue, values));
    }
    if (instruction.op == Op::kRefuse && values.back() != 0) return std::nullopt;
  }
  std::vector<std::uint64_t> shared;
  shared.reserve(routine.shared.size());
  for (const int id : routine.shared) shared.push_back(values[id]);
  return shared;
}

void interpret(cpu::Context& context, const Routine& routine, const Schedule& schedule,
               const Work& work) {
  const Loop loop(work);
  const Tiling tiling(loop, schedule.block);
  const double block_nanoseconds =
      schedule.nanoseconds_per_element * static_cast<double>(product(tiling.extents));
  const auto grain = static_cast<std::int64_t>(kGrainNanoseconds / block_nanoseconds) + 1;
  std::atomic<bool> refused{false};
  context.parallel_for(product(tiling.counts), grain, [&](std::int64_t begin, std::int64_t end) {
    if (BlockRunner(routine, schedule, work, loop, tiling).run(begin, end)) refused = true;
  });
  if (refused) *work.refused->mutable_data<std::int64_t>() = 1;
}

}  // namespace numkiln::expression
