// The one place that knows which runtimes exist.

#include "core/text.hpp"
#include "numkiln/device.hpp"
#include "numkiln/error.hpp"
#include "runtime/context.hpp"
#include "runtime/cpu/context.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/cuda/runtime.hpp"

namespace numkiln {
namespace {

const cuda::Properties& require_gpu(Device device) {
  const cuda::Inventory& found = cuda::inventory();
  if (device.index() >= 0 && device.index() < std::ssize(found.gpus)) {
    return found.gpus[static_cast<std::size_t>(device.index())];
  }
  const std::string reason =
      found.gpus.empty() ? found.why_none : concat("the last GPU is cuda:", found.gpus.size() - 1);
  throw DeviceError(concat(device, " is not available: ", reason));
}

}  // namespace

std::vector<Device> devices() {
  std::vector<Device> present{Device::cpu()};
  for (int index = 0; index < std::ssize(cuda::inventory().gpus); ++index) {
    present.push_back(Device::cuda(index));
  }
  return present;
}

std::string name_of(Device device) {
  return device == Device::cpu() ? cpu::processor_name() : require_gpu(device).name;
}

std::unique_ptr<runtime::Context> runtime::open_context(Device device, void* stream) {
  if (device == Device::cpu()) return std::make_unique<cpu::Context>();
  require_gpu(device);
  return cuda::open_context(device.index(), stream);
}

std::unique_ptr<runtime::Context> runtime::open_side_context(Device device) {
  if (device == Device::cpu()) return std::make_unique<cpu::Context>();
  require_gpu(device);
  return cuda::open_side_context(device.index());
}

}  // namespace numkiln
