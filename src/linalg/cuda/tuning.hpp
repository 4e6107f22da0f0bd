#pragma once

#include "numkiln/dtype.hpp"

namespace numkiln::linalg {

inline constexpr int kLargestTunedOrder = 32;

/// How a warp shares out systems of one type and order.
struct Tuning {
  /// The lanes on one system. 1 means thread_per_system; more, lane_per_row.
  int lanes = 1;
  int warps_per_block = 1;
  /// Caps the registers so that this many warps fit on a multiprocessor. 0 leaves it to the
  /// compiler.
  int resident_warps = 0;
  /// For thread_per_system.
  int tiles_per_warp = 1;
  /// For lane_per_row: it works by panels while more rows than this are left. At least 8.
  int most_whole_rows = 8;
};

/// For orders from 1 to kLargestTunedOrder.
Tuning tuning_for(DType dtype, int order);

}  // namespace numkiln::linalg
