#pragma once

// Range profiles, as the host and the kernels see them.
//
// A pulse's profile is a table of cells along the range. A cell holds a polynomial in the offset t
// from its centre, within -1/2 and 1/2, that includes the carrier's phase at the centre. So a pixel
// takes the polynomial's value, turned by t times the carrier's phase across a cell.

#include "sar/scene.hpp"

namespace numkiln::sar {

inline constexpr double kTau = 6.283185307179586;
inline constexpr int kMostDegree = 7;
inline constexpr int kMostTerms = 8;

struct Pulse {
  /// The transmitter and the receiver.
  Point antennas[2];
  /// A range r lies in cell r * cells_per_metre - cell_of_start of the table.
  double cells_per_metre;
  double cell_of_start;
  /// The carrier's.
  double turns_per_cell;
  /// The table's first cell, counted from the reference range. It is a whole number.
  double first_cell;
  /// The same for the middle of the scene, about which uneven frequencies are expanded.
  double middle_cell;
  /// The even frequencies that the transform assumes.
  double first_frequency;
  double frequency_step;
  double weight;
};

/// Coefficient m of a cell, for a signal exp(i w t), is the sum of of[m][j] w^(2 j), times i w if m
/// is odd.
struct Basis {
  static constexpr int kPowers = 8;

  float of[kMostDegree + 1][kPowers];
};

/// A real number for each pulse and sample.
struct Plane {
  const double* data;
  Int64 pulse_stride;
  Int64 sample_stride;

  [[nodiscard]] constexpr double at(Int64 pulse, Int64 sample) const {
    return data[pulse * pulse_stride + sample * sample_stride];
  }
};

/// The sizes of the profiles.
struct Resolution {
  Int64 samples;
  /// Of the transforms: the cells in the unambiguous interval.
  Int64 length;
  /// Of a table.
  Int64 cells;
  int degree;
  /// The terms of the series for uneven frequencies, after the first.
  int corrections;

  /// The transforms of a pulse: one for each coefficient and term.
  [[nodiscard]] constexpr int planes() const { return (degree + 1) * (corrections + 1); }
  [[nodiscard]] constexpr Int64 carrier_sample() const { return samples / 2; }
};

/// Consecutive pulses on their way to tables.
struct Compression {
  static constexpr const char* kTypeName = "numkiln::sar::Compression";

  Resolution resolution;
  Basis basis;
  Int64 count;
  const Pulse* pulses;
  /// (count, samples), complex in either precision.
  const void* samples;
  Plane frequencies;
  Plane weights;
  /// For each pulse, a bound on its profile.
  double* magnitudes;
  /// The largest of them in the block, which sets the scale of its tables.
  double* level;
  /// (count, planes, samples) and their transforms (count, planes, length), in complex64.
  float* spectra;
  const float* planes;
  void* tables;
};

/// With this bound on a profile, every coefficient fits float16.
inline constexpr double kTableLevel = 4096;
constexpr double scale_for(double level) { return kTableLevel / (level < 1e-300 ? 1e-300 : level); }

/// How a pixel's range is found.
enum class Ranging : unsigned char {
  /// In float32, by a quadratic in the coordinates of a level grid, about the patch's centre.
  kQuadratic,
  /// In float32, by some terms of the square root's series about it.
  kSeries,
  /// In float64.
  kExact,
};

/// The coefficient of s^power in sqrt(1 + 2 s).
constexpr double root_coefficient(int power) {
  double coefficient = 1;
  for (int n = 1; n < power; ++n) coefficient *= -(2.0 * n - 1) / (n + 1);
  return coefficient;
}

/// Tables on their way into the image.
struct Projection {
  static constexpr const char* kTypeName = "numkiln::sar::Projection";

  Scene scene;
  Tiling tiling;
  Resolution resolution;
  int count;
  /// On a GPU, each warp of the first blocks has a patch to itself. In the others, `splits` share
  /// one.
  Int64 whole_blocks;
  int splits;
  const Pulse* pulses;
  const void* tables;
  /// On a GPU, their address less so many cells that the bits of a rounded float index them.
  device::UInt64 tables_by_bits;
  const double* level;
  bool has_double_sums;
  void* sums;
};

}  // namespace numkiln::sar
