#pragma once

#include <cuda.h>

#include "runtime/cuda/kernel.hpp"
#include "runtime/generated_kernel.hpp"

namespace numkiln::cuda {

/// The kernel, loaded on GPU `index`, which must be current. It comes from memory, else from the
/// kernel cache, else from the compiler. Threads that want other kernels do not wait for it.
CUfunction function_for(const KernelSpec& spec, int index);
CUfunction function_for(const runtime::GeneratedKernel& kernel, int index);

}  // namespace numkiln::cuda
