#pragma once

// Seeded points that are hard for a search.

#include "neighbors/reference.hpp"

namespace numkiln::testing {

enum class Spread : std::uint8_t {
  kUniform,
  /// Many ties.
  kGrid,
  kDuplicates,
  /// The spacing is near the precision of the type.
  kHugeOffset,
  /// Each point has a size of its own, over 12 orders.
  kMixedScales,
  /// Tight clusters far apart, which defeat the filters.
  kClusters,
  /// A few coordinates are huge, NaN or infinite, and a few points are zero.
  kOutliers,
  /// Squares overflow.
  kHuge,
  /// Squares underflow.
  kTiny,
};
inline constexpr int kSpreadCount = 9;

/// With 0 queries, the points search for each other.
Scene make_scene(DType dtype, std::int64_t dimension, std::int64_t points, std::int64_t queries,
                 Spread spread, workloads::Random& random);

/// Sorted numbers of about `clouds` very unequal clouds, some of them empty.
std::vector<std::int64_t> make_batch(std::int64_t rows, std::int64_t clouds,
                                     workloads::Random& random);

/// A multiplier for the number of random cases, from NUMKILN_TEST_SCALE.
int test_scale();

}  // namespace numkiln::testing
