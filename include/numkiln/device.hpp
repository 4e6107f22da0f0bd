#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "numkiln/export.hpp"

namespace numkiln {

enum class DeviceKind : std::uint8_t { kCpu, kCuda, kOpenCl };

/// A place where arrays live and work runs. Naming one does not check that it is present.
class NUMKILN_API Device {
 public:
  /// The CPU.
  constexpr Device() = default;

  static constexpr Device cpu() { return {}; }
  static constexpr Device cuda(int index = 0) { return {DeviceKind::kCuda, index}; }
  static constexpr Device opencl(int index = 0) { return {DeviceKind::kOpenCl, index}; }
  /// Reads "cpu", "cuda", "cuda:N", "opencl" or "opencl:N".
  static Device parse(std::string_view text);

  [[nodiscard]] constexpr DeviceKind kind() const { return kind_; }
  [[nodiscard]] constexpr int index() const { return index_; }

  friend constexpr bool operator==(Device, Device) = default;

 private:
  constexpr Device(DeviceKind kind, int index) : kind_(kind), index_(index) {}

  DeviceKind kind_ = DeviceKind::kCpu;
  int index_ = 0;
};

/// "cpu", "cuda:N" or "opencl:N".
NUMKILN_API std::string to_string(Device device);

/// The devices that are present: the CPU, then those of CUDA, then those of OpenCL.
NUMKILN_API std::vector<Device> devices();

/// The maker's name for a device, such as "NVIDIA H200". Throws DeviceError if it is absent.
NUMKILN_API std::string name_of(Device device);

}  // namespace numkiln
