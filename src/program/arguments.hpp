#pragma once

// Checks the arguments of a user's kernel against its parameters, as far as those are known.

#include <cstddef>
#include <string>

#include "numkiln/program.hpp"
#include "runtime/opencl/module.hpp"

namespace numkiln::program {

/// Such as "scale(const float* x, float factor)".
std::string signature_of(const opencl::KernelInfo& kernel);

/// Such as "argument 2 of scale (float factor)".
std::string label_of(const opencl::KernelInfo& kernel, std::size_t position);

/// What the kernel is given, with an array still where it lies. Throws an error that names it.
opencl::Module::Argument check_argument(const opencl::KernelInfo& kernel, std::size_t position,
                                        const KernelArgument& argument);

}  // namespace numkiln::program
