#include "runtime/cuda/functions.hpp"

#include <string>
#include <utility>

#include "core/text.hpp"
#include "runtime/aside.hpp"
#include "runtime/cuda/api.hpp"
#include "runtime/cuda/compiler.hpp"
#include "runtime/cuda/runtime.hpp"
#include "runtime/kernel_cache.hpp"
#include "runtime/once_map.hpp"

namespace numkiln::cuda {
namespace {

/// A kernel always lists its constants in one order, so their values are enough.
std::string identity_of(const KernelSpec& spec, int index) {
  std::string identity(spec.entry);
  const auto append = [&](int value) {
    identity.append(reinterpret_cast<const char*>(&value), sizeof value);
  };
  append(index);
  for (const Constant& constant : spec.constants) append(constant.value);
  return identity;
}

template <class Source>
CUfunction load(const Source& source, std::string_view entry, int index) {
  const Properties& gpu = inventory().gpus[static_cast<std::size_t>(index)];
  int driver_version = 0;
  check(cudaDriverGetVersion(&driver_version), "read the driver's version");
  const Compilation compilation = prepare(source, gpu.capability);
  const std::string cubin = runtime::KernelCache::for_user().get(
      cache_key(compilation, concat(gpu.name, ", driver ", driver_version)),
      [&] { return runtime::make_aside([compilation] { return compile(compilation).cubin; }); });

  CUmodule module = nullptr;
  check(driver().load_module(&module, cubin.data()), "load a kernel");
  CUfunction function = nullptr;
  check(driver().get_function(&function, module, std::string(entry).c_str()), "find a kernel");
  int static_bytes = 0;
  check(driver().get_attribute(&static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function),
        "read a kernel's shared memory");
  check(driver().set_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                               gpu.shared_bytes_per_block - static_bytes),
        "raise a kernel's shared memory");
  return function;
}

}  // namespace

CUfunction function_for(const KernelSpec& spec, int index) {
  static auto& loaded = *new runtime::OnceMap<std::string, CUfunction>;  // outlives every thread
  return loaded.get(identity_of(spec, index), [&] { return load(spec, spec.entry, index); });
}

CUfunction function_for(const runtime::GeneratedKernel& kernel, int index) {
  static auto& loaded = *new runtime::OnceMap<std::pair<const void*, int>, CUfunction>;
  return loaded.get({&kernel, index},
                    [&] { return load(kernel, runtime::GeneratedKernel::kEntry, index); });
}

}  // namespace numkiln::cuda
