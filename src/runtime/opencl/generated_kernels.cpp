#include "runtime/opencl/generated_kernels.hpp"

#include <optional>
#include <utility>

#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/kernel_cache.hpp"
#include "runtime/once_map.hpp"

namespace numkiln::opencl {
namespace {

std::string source_of(const runtime::GeneratedKernel& kernel) {
  return kernel.in_dialect("runtime/device/dialect.cl");
}

std::string options_for(const Properties& device) {
  return concat("-cl-std=CL1.2 -w",
                device.rounds_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
}

void require_features(const runtime::GeneratedKernel& kernel, Device device) {
  const Properties& properties = properties_of(device);
  if (!properties.runs_generated_kernels()) {
    throw DeviceError(
        concat(device, ": formulas need OpenCL 1.2 and a compiler, but the device has '",
               properties.version, properties.has_compiler ? "'" : "' and no compiler"));
  }
  if (kernel.needs_double && !properties.has_double) {
    throw DeviceError(concat(
        device, ": the work needs double precision, which the device lacks; pass float32 arrays"));
  }
}

Module load(const runtime::GeneratedKernel& kernel, Device device) {
  require_features(kernel, device);
  const std::string options = options_for(properties_of(device));
  std::optional<Module> compiled;
  const std::string binary =
      runtime::KernelCache::for_user().get(cache_key(kernel, properties_of(device)), [&] {
        return compiled.emplace(Module::from_source(device, source_of(kernel), options)).binary();
      });
  if (compiled) return *std::move(compiled);
  try {
    return Module::from_binary(device, binary, options);
  } catch (const Error&) {
    // The driver changed in a way that its version does not show.
    return Module::from_source(device, source_of(kernel), options);
  }
}

}  // namespace

std::string cache_key(const runtime::GeneratedKernel& kernel, const Properties& device) {
  return concat(device.platform.name, "\n", device.platform.version, "\n", device.name, "\n",
                device.version, "\n", device.driver_version, "\n", options_for(device), "\n",
                source_of(kernel));
}

const Module& module_for(const runtime::GeneratedKernel& kernel, Device device) {
  // Outlives every thread.
  static auto& loaded = *new runtime::OnceMap<std::pair<const void*, int>, Module>;
  return loaded.get({&kernel, device.index()}, [&] { return load(kernel, device); });
}

}  // namespace numkiln::opencl
