#pragma once

#include <cstdint>
#include <span>

#include "runtime/context.hpp"
#include "runtime/generated_kernel.hpp"

namespace numkiln::runtime {

/// What the contexts of CUDA and OpenCL have in common.
class Accelerator : public Context {
 public:
  using Context::Context;

  /// Queues a kernel, compiling it first if this is its first use.
  virtual void launch_generated(const GeneratedKernel& kernel, std::int64_t blocks,
                                std::span<const Array* const> arrays,
                                std::span<const std::uint64_t> words) = 0;
};

}  // namespace numkiln::runtime
