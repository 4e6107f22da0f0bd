#pragma once

// The shapes, types and devices of a call.

#include <optional>
#include <string_view>

#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "numkiln/sar.hpp"

namespace numkiln::sar {

inline constexpr std::string_view kFunction = "backproject";

template <class... Pieces>
[[noreturn]] void refuse(const Pieces&... rule) {
  throw ArgumentError(concat(kFunction, ": ", rule...));
}

/// Where some pulses lie among those of an image, which windows and messages count by.
struct PulsePlace {
  std::int64_t first;
  std::int64_t total;
};

struct Inputs {
  const Array& phase_history;
  const Array& frequencies;
  const Array& positions;
  const Array& reference_ranges;
  const Pixels& pixels;
  const BackprojectOptions& options;
  /// Without it, these are all the pulses.
  std::optional<PulsePlace> among{};

  [[nodiscard]] PulsePlace place() const { return among.value_or(PulsePlace{0, pulses()}); }
  [[nodiscard]] std::int64_t pulses() const { return phase_history.shape()[0]; }
  [[nodiscard]] std::int64_t samples() const { return phase_history.shape()[1]; }
  /// Null unless the window is an array.
  [[nodiscard]] const Array* weights() const {
    return options.window ? std::get_if<Array>(&*options.window) : nullptr;
  }
};

struct Image {
  DType dtype;
  Shape shape;
  Device home;
};

/// Checks all but the values in arrays.
Image check_arguments(const Inputs& inputs);

/// The elements of a real array as contiguous float64 on the CPU.
Array on_host(const Array& array, void* stream);

/// The same, unless one is not finite. `item` is what the first axis counts, from `first`.
Array finite_on_host(std::string_view name, const Array& array, std::string_view item, void* stream,
                     std::int64_t first = 0);

}  // namespace numkiln::sar
