#pragma once

#include <vector>

#include "numkiln/execution.hpp"
#include "runtime/job.hpp"

namespace numkiln::runtime {

/// Runs a job where `execution` says, and returns its outputs on the device of its inputs.
/// Whatever has to move or change type does so in parts of bounded size.
std::vector<Array> run(const Job& job, const Execution& execution);

}  // namespace numkiln::runtime
