#pragma once

#include "expression/gpu/layout.hpp"
#include "runtime/generated_kernel.hpp"

namespace numkiln::expression {

/// The kernel that runs the body of a routine, on CUDA and OpenCL alike. It takes the array of each
/// port, then that for refusals if there can be any, then the words of words.hpp.
const runtime::GeneratedKernel& generate_kernel(const Routine& routine, const Layout& layout);

}  // namespace numkiln::expression
