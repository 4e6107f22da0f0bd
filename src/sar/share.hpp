#pragma once

// The part of a call that one device or rank takes.

#include <vector>

#include "sar/arguments.hpp"

namespace numkiln::sar {

struct Share {
  /// The pulses from `begin` up to `end`, as views. It runs nowhere in particular, and has no
  /// destination.
  Share(const Inputs& whole, std::int64_t begin, std::int64_t end);

  [[nodiscard]] Inputs inputs() const {
    return {phase_history, frequencies, positions, reference_ranges, pixels, options, place};
  }

  /// All that describe the pulses.
  [[nodiscard]] std::vector<Array*> pulse_arrays();

  Array phase_history;
  Array frequencies;
  Array positions;
  Array reference_ranges;
  Pixels pixels;
  BackprojectOptions options;
  PulsePlace place;
};

/// The pixels whose index along an axis of the image is from `begin` up to `end`.
Pixels band_of(const Pixels& pixels, int axis, std::int64_t begin, std::int64_t end);

}  // namespace numkiln::sar
