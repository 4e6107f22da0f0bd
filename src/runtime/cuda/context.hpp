#pragma once

#include "runtime/accelerator.hpp"
#include "runtime/cuda/kernel.hpp"
#include "runtime/cuda/runtime.hpp"

namespace numkiln::cuda {

/// Work on one stream of one GPU.
class Context : public runtime::Accelerator {
 public:
  using runtime::Accelerator::Accelerator;

  [[nodiscard]] virtual const Properties& properties() const = 0;

  /// Queues a kernel, compiling it first if this is its first use.
  template <class Arguments>
  void launch(const Kernel<Arguments>& kernel, const Grid& grid, const Arguments& arguments) {
    launch_untyped(kernel.spec, grid, &arguments);
  }

 private:
  virtual void launch_untyped(const KernelSpec& spec, const Grid& grid, const void* arguments) = 0;
};

}  // namespace numkiln::cuda
