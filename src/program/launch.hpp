#pragma once

#include <cstddef>
#include <vector>

#include "numkiln/program.hpp"
#include "runtime/opencl/module.hpp"

namespace numkiln::program {

struct Kernel {
  const opencl::Module& module;
  /// Among the module's kernels.
  std::size_t index;
  /// It may know more of the parameters than the module does.
  const opencl::KernelInfo& info;
  Device device;
};

/// Checks everything, brings the arrays to the device, runs the kernel and returns the outputs.
void launch(const Kernel& kernel, const std::vector<KernelArgument>& arguments,
            const LaunchOptions& options);

}  // namespace numkiln::program
