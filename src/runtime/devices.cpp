// The one place that knows which runtimes exist.

#include "core/text.hpp"
#include "numkiln/device.hpp"
#include "numkiln/error.hpp"
#include "runtime/context.hpp"
#include "runtime/cpu/context.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/cuda/runtime.hpp"
#include "runtime/opencl/context.hpp"
#include "runtime/opencl/inventory.hpp"

namespace numkiln {
namespace {

template <class Properties>
const Properties& require(Device device, const std::vector<Properties>& present,
                          const std::string& why_none) {
  if (device.index() >= 0 && device.index() < std::ssize(present)) {
    return present[static_cast<std::size_t>(device.index())];
  }
  const char* const last = device.kind() == DeviceKind::kCuda ? "GPU is cuda:" : "one is opencl:";
  throw DeviceError(
      concat(device, " is not available: ",
             present.empty() ? why_none : concat("the last ", last, present.size() - 1)));
}

/// Throws unless the device is present, and returns its name.
const std::string& require_accelerator(Device device) {
  if (device.kind() == DeviceKind::kCuda) {
    return require(device, cuda::inventory().gpus, cuda::inventory().why_none).name;
  }
  return require(device, opencl::inventory().devices, opencl::inventory().why_none).name;
}

}  // namespace

std::vector<Device> devices() {
  std::vector<Device> present{Device::cpu()};
  for (int index = 0; index < std::ssize(cuda::inventory().gpus); ++index) {
    present.push_back(Device::cuda(index));
  }
  for (int index = 0; index < std::ssize(opencl::inventory().devices); ++index) {
    present.push_back(Device::opencl(index));
  }
  return present;
}

std::string name_of(Device device) {
  return device == Device::cpu() ? cpu::processor_name() : require_accelerator(device);
}

std::unique_ptr<runtime::Context> runtime::open_context(Device device, void* stream) {
  if (device == Device::cpu()) return std::make_unique<cpu::Context>();
  require_accelerator(device);
  if (device.kind() == DeviceKind::kOpenCl) return std::make_unique<opencl::Context>(device);
  return cuda::open_context(device.index(), stream);
}

std::unique_ptr<runtime::Context> runtime::open_side_context(Device device) {
  if (device.kind() != DeviceKind::kCuda) return open_context(device, nullptr);
  require_accelerator(device);
  return cuda::open_side_context(device.index());
}

}  // namespace numkiln
