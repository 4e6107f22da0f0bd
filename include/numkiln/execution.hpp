#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "numkiln/array.hpp"
#include "numkiln/device.hpp"
#include "numkiln/export.hpp"

namespace numkiln {

/// Where a call runs: where its inputs live (the default), on a named device, or "auto".
class NUMKILN_API DeviceChoice {
 public:
  DeviceChoice() = default;
  // These convert implicitly, so that options read `.device = "cuda"`.
  // NOLINTBEGIN(google-explicit-constructor)
  DeviceChoice(Device device) : device_(device) {}
  DeviceChoice(std::string_view text);
  DeviceChoice(const char* text) : DeviceChoice(std::string_view(text)) {}
  DeviceChoice(const std::string& text) : DeviceChoice(std::string_view(text)) {}
  // NOLINTEND(google-explicit-constructor)

  /// The device that was named, if one was.
  [[nodiscard]] std::optional<Device> named() const { return device_; }
  [[nodiscard]] bool is_automatic() const { return automatic_; }

 private:
  std::optional<Device> device_;
  bool automatic_ = false;
};

/// How a call runs. Results always come back to the device of the inputs.
struct Execution {
  DeviceChoice device{};
  /// The `cudaStream_t` on which work on CUDA arrays is queued. Null is the default stream.
  void* stream = nullptr;
  /// Called on the calling thread with the share done, up to 1. Returning false cancels the call.
  std::function<bool(double)> progress{};
  /// Supplies the memory of each result, in the order of the results, in place of the library.
  std::function<Array(DType, const Shape&, Device)> allocate{};
};

/// `array` itself if it lives on `device`, else a row-major copy there, complete on return.
/// The copy follows the work already queued on `stream`.
NUMKILN_API Array asarray(const Array& array, Device device, void* stream = nullptr);

}  // namespace numkiln
