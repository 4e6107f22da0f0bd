#pragma once

// A plain scan that follows docs/neighbors.md, and shares no code with the library.

#include <gtest/gtest.h>

#include <cstdint>
#include <limits>
#include <vector>

#include "support/arrays.hpp"

namespace numkiln::testing {

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline const std::vector<NeighborMethod> kMethods{NeighborMethod::kScan, NeighborMethod::kTree};

/// A search among unequal clouds. Coordinates are rounded to `dtype` when they are used.
struct Scene {
  DType dtype = DType::kFloat32;
  std::int64_t dimension = 1;
  std::vector<double> points{};
  /// Without any, each point searches for the others.
  std::optional<std::vector<double>> queries{};
  Metric metric = Metric::kEuclidean;
  std::vector<double> box{};
  /// Empty for one cloud.
  std::vector<std::int64_t> batch{};
  std::vector<std::int64_t> query_batch{};

  [[nodiscard]] Array rows(const std::vector<double>& coordinates, Device device) const;

  /// These run the library, into poisoned results.
  [[nodiscard]] Neighbors knn(Device device, NeighborMethod method, std::int64_t k,
                              double max_distance = kInf, const DeviceChoice& workers = {}) const;
  [[nodiscard]] NeighborLists within(Device device, NeighborMethod method, double radius,
                                     std::optional<std::int64_t> limit = {}) const;
};

struct Neighbor {
  std::int64_t index;
  double distance;
};
/// For each query, its `most` nearest neighbours.
using Ranking = std::vector<std::vector<Neighbor>>;

/// By the definitions, in the scene's type.
Ranking rank_by_definition(const Scene& scene, std::int64_t most);

/// By the textbook formulas, in long double.
Ranking rank_precisely(const Scene& scene, std::int64_t most);

/// Whether the results are exactly those of the ranking, up to `radius`.
::testing::AssertionResult agrees(const Neighbors& found, const Ranking& expected,
                                  double radius = kInf);
::testing::AssertionResult agrees(const NeighborLists& found, const Ranking& expected,
                                  double radius);

std::vector<std::int64_t> indices_of(const Array& array);
std::vector<double> distances_of(const Array& array);

}  // namespace numkiln::testing
