#pragma once

#include <string>

#include "runtime/generated_kernel.hpp"
#include "runtime/opencl/inventory.hpp"
#include "runtime/opencl/module.hpp"

namespace numkiln::opencl {

/// The key of a kernel's binary in the kernel cache.
std::string cache_key(const runtime::GeneratedKernel& kernel, const Properties& device);

/// The kernel, built for `device`. It comes from memory, else from the kernel cache, else from the
/// compiler. Throws DeviceError if the device lacks what it needs.
const Module& module_for(const runtime::GeneratedKernel& kernel, Device device);

}  // namespace numkiln::opencl
