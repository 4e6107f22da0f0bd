#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "numkiln/array.hpp"
#include "numkiln/device.hpp"
#include "numkiln/export.hpp"

namespace numkiln {

class DeviceChoice;

namespace detail {

struct Chosen {
  /// If exactly one device was named.
  std::optional<Device> named{};
  /// Empty unless two or more were.
  std::vector<Device> several{};
  bool is_automatic = false;
  /// Whether the text was "cuda". That names the first GPU, but under MPI the rank's own.
  bool is_any_gpu = false;
};

inline const Chosen& chosen(const DeviceChoice& choice);

}  // namespace detail

/// Where a call runs: where its inputs live (the default), on a named device, "auto", or on several
/// devices that share the work. Text lists those with commas, as in "cuda:0,cuda:1".
class NUMKILN_API DeviceChoice {
 public:
  DeviceChoice() = default;
  // These convert implicitly, so that options read `.device = "cuda"`.
  // NOLINTBEGIN(google-explicit-constructor)
  DeviceChoice(Device device) : chosen_{.named = device} {}
  DeviceChoice(std::string_view text);
  DeviceChoice(const char* text) : DeviceChoice(std::string_view(text)) {}
  DeviceChoice(const std::string& text) : DeviceChoice(std::string_view(text)) {}
  DeviceChoice(std::vector<Device> devices);
  DeviceChoice(std::initializer_list<Device> devices) : DeviceChoice(std::vector(devices)) {}
  DeviceChoice(std::initializer_list<std::string_view> names);
  // NOLINTEND(google-explicit-constructor)

 private:
  friend const detail::Chosen& detail::chosen(const DeviceChoice& choice);

  detail::Chosen chosen_;
};

inline const detail::Chosen& detail::chosen(const DeviceChoice& choice) { return choice.chosen_; }

/// How a call runs. Results always come back to the device of the inputs.
struct Execution {
  DeviceChoice device{};
  /// The `cudaStream_t` on which work on CUDA arrays is queued. Null is the default stream.
  void* stream = nullptr;
  /// Called on the calling thread with the share done, up to 1. Returning false cancels the call.
  std::function<bool(double)> progress{};
  /// Supplies the memory of each result, in the order of the results, in place of the library.
  /// It must lie apart from the inputs and the other results; that is not always checked.
  std::function<Array(DType, const Shape&, Device)> allocate{};
};

/// `array` itself if it lives on `device`, else a row-major copy there, complete on return.
/// The copy follows the work already queued on `stream`.
NUMKILN_API Array asarray(const Array& array, Device device, void* stream = nullptr);

}  // namespace numkiln
