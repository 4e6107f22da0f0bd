#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/cuda/kernel.hpp"
#include "runtime/generated_kernel.hpp"
#include "runtime/kernel_sources.hpp"

namespace numkiln::cuda {

/// All that NVRTC is given for one kernel.
struct Compilation {
  std::string source;
  std::vector<runtime::SourceFile> includes;
  std::vector<std::string> options;
};

struct Compiled {
  std::string cubin;
  /// Warnings.
  std::string log;
};

Compilation prepare(const KernelSpec& spec, int capability,
                    std::span<const runtime::SourceFile> files = runtime::embedded_sources());

Compilation prepare(const runtime::GeneratedKernel& kernel, int capability);

/// Needs no GPU. Throws DeviceError with the compiler's log.
Compiled compile(const Compilation& compilation);

/// The key of the result in the kernel cache. `target` names the device and its driver.
std::string cache_key(const Compilation& compilation, std::string_view target);

}  // namespace numkiln::cuda
