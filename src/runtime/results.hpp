#pragma once

#include <vector>

#include "numkiln/execution.hpp"
#include "runtime/context.hpp"
#include "runtime/job.hpp"

namespace numkiln::runtime {

/// The arrays that a job's outputs go to: the caller's, checked, or new ones on `home`.
std::vector<Array> prepare_results(const Job& job, const Execution& execution, Context& home);

}  // namespace numkiln::runtime
