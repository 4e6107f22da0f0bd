#pragma once

// Where a tree lies in memory on the CPU.
//
// `coordinates` has a plane for each axis, and one for the bits of the indices; `indices` is
// unused. A node's boxes are the low ends of its children on each axis, then the high ends.

#include <array>

#include "core/arithmetic.hpp"
#include "neighbors/backends.hpp"

namespace numkiln::neighbors {

struct TreeLayout {
  /// A node has as many children as the widest vector has lanes.
  static constexpr int kFanShift = 4;
  static constexpr int kFan = 1 << kFanShift;
  /// Enough for 2^31 points.
  static constexpr int kMostLevels = 7;

  /// A node of `level` holds 2^shift points. The children of level 0 are leaves.
  static constexpr int shift_of(int level) { return kLeafShift + kFanShift * (level + 1); }

  static constexpr int root_level(Int64 points) {
    int level = 0;
    while (points > Int64{1} << shift_of(level)) ++level;
    return level;
  }

  explicit TreeLayout(const PointSet& points)
      : clouds(points.clouds),
        // An odd number of leaves keeps the planes out of each other's cache sets.
        plane_stride((clouds.slots(kLeafShift) | 1) * kLeaf) {
    for (int level = 0; level <= root_level(points.largest_cloud); ++level) {
      level_starts[level] = nodes;
      nodes += clouds.slots(shift_of(level));
    }
  }

  [[nodiscard]] Int64 first_place(Int64 cloud) const {
    return clouds.first_slot(cloud, kLeafShift) * kLeaf;
  }
  [[nodiscard]] Int64 first_node(Int64 cloud, int level) const {
    return level_starts[level] + clouds.first_slot(cloud, shift_of(level));
  }

  Ranges clouds;
  Int64 plane_stride;
  Int64 nodes = 0;
  std::array<Int64, kMostLevels> level_starts{};
};

}  // namespace numkiln::neighbors
