#pragma once

// The geometry and the frequencies of every pulse, on the host.

#include <vector>

#include "sar/arguments.hpp"
#include "sar/extent.hpp"
#include "sar/profiles.hpp"

namespace numkiln::sar {

inline constexpr double kLightSpeed = 299'792'458;

/// The even frequencies nearest to those of a pulse.
struct Band {
  double first;
  /// Never 0.
  double step;
  /// The farthest that a frequency lies from its even one, and from the carrier.
  double unevenness;
  double half_width;
  /// In size.
  double highest;
};

/// What a plan must allow for: the worst of each over the pulses.
struct Demands {
  std::int64_t pulses = 0;
  std::int64_t samples = 0;
  /// Of a range profile, in cells.
  double least_length = 0;
  /// Half the band, in steps.
  double half_band = 0;
  /// The carrier, in steps.
  double carrier = 0;
  double least_carrier = kInfinity;
  /// Radians for each metre of range.
  double wavenumber = 0;
  /// Unambiguous intervals for each metre.
  double intervals_per_metre = 0;
  /// The scene's depth in range, in those intervals.
  double depth = 0;
  /// Its depth over its diagonal, which is an estimate for the CPU's costs.
  double foreshortening = 0;
  /// From an antenna to a pixel.
  double nearest = kInfinity;
  /// The largest range or coordinate that is rounded.
  double farthest = 0;
  /// The phase, in radians, that uneven frequencies add at the ends of the scene.
  double drift = 0;
  std::int64_t most_uneven_pulse = 0;
  double unevenness = 0;
};

class Aperture {
 public:
  /// Throws unless every value is finite.
  explicit Aperture(const Inputs& inputs);

  [[nodiscard]] int legs() const { return legs_; }
  [[nodiscard]] double reference_range(std::int64_t index) const {
    return references_.data<double>()[index];
  }
  [[nodiscard]] const Band& band_of(std::int64_t index) const {
    return bands_[bands_.size() == 1 ? 0 : index];
  }
  [[nodiscard]] Point antenna(int leg, std::int64_t index) const;

  /// Finds the ranges of the scene, which `pulse` needs.
  Demands look_at(const Scene& scene, const Extent& extent);

  [[nodiscard]] Pulse pulse(std::int64_t index, const Resolution& resolution) const;

 private:
  PulsePlace place_;
  std::int64_t samples_;
  int legs_;
  std::optional<Window> window_;
  Point origin_{};
  Array antennas_[2];
  Array references_;
  std::vector<Band> bands_;
  /// Halfway through the scene, from each reference range.
  std::vector<double> middles_;
};

}  // namespace numkiln::sar
