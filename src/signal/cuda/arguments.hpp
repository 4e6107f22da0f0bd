#pragma once

// What the host and the kernels share.

#include "runtime/device/basics.hpp"

namespace numkiln::signal {

using device::Int64;

/// Where the rows of an array lie, in elements.
struct RowPlaces {
  Int64 step;
  Int64 strides[device::kMaxAxes];
};

struct RowArguments {
  static constexpr const char* kTypeName = "numkiln::signal::RowArguments";

  const void* x;
  void* y;
  Int64 given;
  Int64 length;
  Int64 shift;
  double scale;
  bool is_inverse;
  unsigned count;
  int axes;
  unsigned extents[device::kMaxAxes];
  RowPlaces from;
  RowPlaces to;
  /// The tables of a convolution.
  void* chirp;
  void* filter;
};

inline constexpr int kMostStages = 5;
inline constexpr int kMoveThreads = 256;

/// The elements of a row in shared memory. A gap follows each output of an even first radix, or
/// the threads of a warp would write to the same banks.
constexpr int shared_pitch(int length, int first_radix) {
  return (first_radix % 2 == 0 ? length + length / first_radix : length) | 1;
}

}  // namespace numkiln::signal
