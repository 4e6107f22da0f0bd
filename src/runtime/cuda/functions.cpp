#include "runtime/cuda/functions.hpp"

#include <mutex>
#include <string>
#include <unordered_map>

#include "core/text.hpp"
#include "runtime/cuda/api.hpp"
#include "runtime/cuda/compiler.hpp"
#include "runtime/cuda/runtime.hpp"
#include "runtime/kernel_cache.hpp"

namespace numkiln::cuda {
namespace {

struct Slot {
  std::mutex mutex;
  CUfunction function = nullptr;
};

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

Slot& slot_for(const KernelSpec& spec, int index) {
  static std::mutex mutex;
  static auto& slots = *new std::unordered_map<std::string, Slot>;  // outlives every thread
  std::string identity = identity_of(spec, index);
  const std::scoped_lock lock(mutex);
  return slots[std::move(identity)];
}

CUfunction load(const KernelSpec& spec, const Properties& gpu) {
  int driver_version = 0;
  check(cudaDriverGetVersion(&driver_version), "read the driver's version");
  const Compilation compilation = prepare(spec, gpu.capability);
  const std::string cubin = runtime::KernelCache::for_user().get(
      cache_key(compilation, concat(gpu.name, ", driver ", driver_version)),
      [&] { return compile(compilation).cubin; });

  CUmodule module = nullptr;
  check(driver().load_module(&module, cubin.data()), "load a kernel");
  CUfunction function = nullptr;
  check(driver().get_function(&function, module, std::string(spec.entry).c_str()), "find a kernel");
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
  Slot& slot = slot_for(spec, index);
  const std::scoped_lock lock(slot.mutex);
  if (slot.function == nullptr) {
    slot.function = load(spec, inventory().gpus[static_cast<std::size_t>(index)]);
  }
  return slot.function;
}

}  // namespace numkiln::cuda
