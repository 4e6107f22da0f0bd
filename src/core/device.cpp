#include "numkiln/device.hpp"

#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln {

Device Device::parse(std::string_view text) {
  if (text == "cpu") return cpu();
  const std::size_t colon = text.find(':');
  const std::string_view kind = text.substr(0, colon);
  const auto index =
      colon == std::string_view::npos ? 0 : parse_integer<int>(text.substr(colon + 1));
  if (index && *index >= 0) {
    if (kind == "cuda") return cuda(*index);
    if (kind == "opencl") return opencl(*index);
  }
  throw ArgumentError(concat(
      "device must be 'cpu', 'cuda', 'cuda:N', 'opencl' or 'opencl:N', but is '", text, "'"));
}

std::string to_string(Device device) {
  if (device.kind() == DeviceKind::kCpu) return "cpu";
  return concat(device.kind() == DeviceKind::kCuda ? "cuda:" : "opencl:", device.index());
}

}  // namespace numkiln
