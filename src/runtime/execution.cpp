#include "numkiln/execution.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/transfer.hpp"

namespace numkiln {

namespace {

Device parse_listed(std::string_view name, std::string_view whole) {
  const auto first = std::min(name.find_first_not_of(' '), name.size());
  try {
    return Device::parse(name.substr(first, name.find_last_not_of(' ') + 1 - first));
  } catch (const ArgumentError&) {
    throw ArgumentError(
        concat("device must be 'auto', or one or more of 'cpu', 'cuda', 'cuda:N', "
               "'opencl' and 'opencl:N', but is '",
               whole, "'"));
  }
}

std::vector<Device> parse_list(std::string_view text) {
  std::vector<Device> devices;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    devices.push_back(parse_listed(text.substr(start, end - start), text));
    start = end + 1;
  }
  return devices;
}

}  // namespace

DeviceChoice::DeviceChoice(std::string_view text) : chosen_{.is_automatic = text == "auto"} {
  if (!chosen_.is_automatic) *this = DeviceChoice(parse_list(text));
  chosen_.is_any_gpu = text == "cuda";
}

DeviceChoice::DeviceChoice(std::vector<Device> devices) {
  if (devices.empty()) throw ArgumentError("a list of devices must not be empty");
  if (devices.size() == 1) {
    chosen_.named = devices.front();
  } else {
    chosen_.several = std::move(devices);
  }
}

DeviceChoice::DeviceChoice(std::initializer_list<std::string_view> names) {
  std::string text;
  for (const std::string_view& name : names)
    text += concat(&name == names.begin() ? "" : ",", name);
  *this = DeviceChoice(text);
}

Array asarray(const Array& array, Device device, void* stream) {
  return array.device() == device ? array : runtime::copy_to(array, device, stream);
}

}  // namespace numkiln
