#pragma once

// What the host and the kernels share.

#include "runtime/device/basics.hpp"

namespace numkiln::signal {

using device::Int64;

/// Memory moves in sectors.
inline constexpr int kSectorBytes = 32;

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

}  // namespace numkiln::signal
