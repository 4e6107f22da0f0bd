#include "numkiln/execution.hpp"

#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/transfer.hpp"

namespace numkiln {

DeviceChoice::DeviceChoice(std::string_view text) : automatic_(text == "auto") {
  if (automatic_) return;
  try {
    device_ = Device::parse(text);
  } catch (const ArgumentError&) {
    throw ArgumentError(
        concat("device must be 'auto', 'cpu', 'cuda', 'cuda:N', 'opencl' or 'opencl:N', but is '",
               text, "'"));
  }
}

Array asarray(const Array& array, Device device, void* stream) {
  return array.device() == device ? array : runtime::copy_to(array, device, stream);
}

}  // namespace numkiln
