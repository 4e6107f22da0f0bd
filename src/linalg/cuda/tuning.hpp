#pragma once

#include <variant>

#include "linalg/problem.hpp"

namespace numkiln::linalg {

/// Right-hand sides that a thread or a group solves together: enough to hide latency, few enough to
/// stay in registers.
inline constexpr int kMostTileColumns = 4;

/// How a warp shares out small systems.
struct WarpTuning {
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
  /// Whether a warp asks the second cache for the matrices of a later one.
  bool prefetches = false;
};

/// For block_per_system.
struct BlockTuning {
  int warps = 1;
  /// 8 or 16.
  int panel = 8;
  /// Caps the registers, and the blocks that work in scratch, for each multiprocessor.
  int resident_blocks = 1;
  /// One warp factors a panel of LU that has at most this many rows for each lane. At most 4.
  int panel_slots = 1;
  /// Right-hand sides that are solved together: a power of two.
  int most_columns = 32;
  bool prefers_shared_memory = true;
  /// For a matrix in scratch: the columns that go through shared memory together, 16 or 32.
  int slab = 16;
};

/// For team_per_system. The numbers are powers of two.
struct TeamTuning {
  int members = 1;
  /// The lanes on one column.
  int crew_lanes = 1;
  /// Needs a lane for each column, all in one warp.
  bool holds_columns = false;
  /// Otherwise, whether lanes keep their share of a column in registers for a step, if it fits.
  bool holds_shares = false;
};

using Tuning = std::variant<WarpTuning, BlockTuning, TeamTuning>;

/// It does not depend on the size of the batch, which must not change how a system is rounded.
Tuning tuning_for(const Problem& problem);

}  // namespace numkiln::linalg
