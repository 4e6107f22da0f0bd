#pragma once

// Exact nearest neighbours.
//
// Points are the rows of an array (n, d). Axes before these two hold separate clouds. Each metric
// has one definition in floating point, and the lowest index wins a tie, so every method and device
// gives the same indices and the same distances. docs/neighbors.md has the definitions.

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "numkiln/array.hpp"
#include "numkiln/execution.hpp"
#include "numkiln/export.hpp"

namespace numkiln {

enum class Metric : std::uint8_t { kEuclidean, kManhattan, kChebyshev, kCosine };

/// A scan considers every point. A tree is faster in few dimensions, once it is built.
enum class NeighborMethod : std::uint8_t { kAuto, kScan, kTree };

struct KnnOptions {
  std::int64_t k = 1;
  Metric metric = Metric::kEuclidean;
  /// The periodic edge length of each axis, or one for all. Infinity leaves an axis open.
  std::vector<double> box{};
  NeighborMethod method = NeighborMethod::kAuto;
  /// Points further away than this are no neighbours.
  double max_distance = std::numeric_limits<double>::infinity();
  /// For clouds of unequal size: the number of each point's cloud, sorted. Indices then count
  /// through all points.
  std::optional<Array> batch{};
  /// The same for the queries.
  std::optional<Array> query_batch{};
  Execution execution{};
};

/// Both have the shape of the queries, with k in place of the last axis, nearest first. A missing
/// neighbour is index -1 at infinity.
struct Neighbors {
  Array distances;
  /// int64.
  Array indices;
};

/// The k points nearest to each query.
NUMKILN_API Neighbors knn(const Array& points, const Array& queries,
                          const KnnOptions& options = {});

/// The k other points nearest to each point.
NUMKILN_API Neighbors knn(const Array& points, const KnnOptions& options = {});

// The options of an index mean what they do in KnnOptions.

struct NeighborIndexOptions {
  Metric metric = Metric::kEuclidean;
  std::vector<double> box{};
  NeighborMethod method = NeighborMethod::kAuto;
  std::optional<Array> batch{};
  /// Its device is where the index stays.
  Execution execution{};
};

struct QueryOptions {
  std::int64_t k = 1;
  double max_distance = std::numeric_limits<double>::infinity();
  std::optional<Array> query_batch{};
  Execution execution{};
};

struct WithinOptions {
  /// Must be given. A point at exactly this distance counts.
  double radius = std::numeric_limits<double>::quiet_NaN();
  /// Keeps only so many for each query, the nearest.
  std::optional<std::int64_t> limit{};
  std::optional<Array> query_batch{};
  Execution execution{};
};

/// The neighbours of query i, counted in row-major order, are those from offsets[i] up to
/// offsets[i + 1], nearest first.
struct NeighborLists {
  Array offsets;
  Array distances;
  Array indices;
};

/// Points prepared for many searches. It owns its data and never changes, so copies share it, and
/// several threads may search at once.
///
/// Results come to the device of the queries. Without queries, each point gets the other points,
/// on the device that the points came from.
class NUMKILN_API NeighborIndex {
 public:
  explicit NeighborIndex(const Array& points, const NeighborIndexOptions& options = {});

  [[nodiscard]] Neighbors query(const Array& queries, const QueryOptions& options = {}) const;
  [[nodiscard]] Neighbors query(const QueryOptions& options = {}) const;

  [[nodiscard]] NeighborLists within(const Array& queries, const WithinOptions& options) const;
  [[nodiscard]] NeighborLists within(const WithinOptions& options) const;

  [[nodiscard]] Device device() const;
  /// kScan or kTree.
  [[nodiscard]] NeighborMethod method() const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

}  // namespace numkiln
