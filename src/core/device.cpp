#include "numkiln/device.hpp"

#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln {

Device Device::parse(std::string_view text) {
  constexpr std::string_view kCudaPrefix = "cuda:";
  if (text == "cpu") return cpu();
  if (text == "cuda") return cuda();
  if (text.starts_with(kCudaPrefix)) {
    const auto index = parse_integer<int>(text.substr(kCudaPrefix.size()));
    if (index && *index >= 0) return cuda(*index);
  }
  throw ArgumentError(concat("device must be 'cpu', 'cuda' or 'cuda:N', but is '", text, "'"));
}

std::string to_string(Device device) {
  return device.kind() == DeviceKind::kCpu ? "cpu" : concat("cuda:", device.index());
}

}  // namespace numkiln
