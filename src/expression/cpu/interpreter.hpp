#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "expression/cpu/schedule.hpp"
#include "expression/loop.hpp"
#include "runtime/cpu/context.hpp"

namespace numkiln::expression {

/// The scalars of the body, or nothing if the prologue refuses.
std::optional<std::vector<std::uint64_t>> run_prologue(const Routine& routine,
                                                       std::span<const std::uint64_t> scalars);

/// Runs the body on all threads.
void interpret(cpu::Context& context, const Routine& routine, const Schedule& schedule,
               const Work& work);

}  // namespace numkiln::expression
