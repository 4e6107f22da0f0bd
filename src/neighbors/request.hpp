#pragma once

// A search as the kernels see it. Both host and device compile this file.
//
// Kernels rank points by a key: the sum of squares, or else the distance itself.

#include "neighbors/ranges.hpp"

namespace numkiln::neighbors {

/// How the differences of two points make a key.
enum class Norm : unsigned char { kSquares, kSum, kMaximum };
/// How a key becomes a distance.
enum class Finish : unsigned char { kNone, kRoot, kHalf };

/// A leaf of a tree has 32 points.
inline constexpr int kLeafShift = 5;
inline constexpr int kLeaf = 1 << kLeafShift;

/// Above the index of every point. Kernels count the points of a cloud in 32 bits.
inline constexpr unsigned kNobody = 0x7FFFFFFF;

/// What one query searches, and where its results go.
struct Assignment {
  Int64 cloud;
  Int64 first_point;
  int points;
  /// How many neighbours to find or to count. It is never more than `points`.
  int wanted;
  Int64 first_result;
  Int64 results;
};

/// All pointers are on the device of the search. Arrays of real numbers have the points' type.
struct Request {
  Ranges clouds;
  /// The edge length of each axis, or null.
  const void* box;

  /// Row-major. Null if the points of a tree are its queries, in the tree's own order.
  const void* queries;
  Ranges runs;
  /// The cloud that each run of queries searches, or -1. If null, run i searches cloud i.
  const Int64* cloud_of_run;
  /// The queries of this part.
  Int64 first;
  Int64 end;
  /// Whether query i is point i, and so no neighbour of its own.
  bool skips_self;

  /// The most neighbours of one query.
  Int64 k;
  /// The largest key of a neighbour.
  double limit;
  /// Null, or for each query a largest key of its own.
  const void* bounds;

  /// If set, neighbours are only counted, and `longest` is raised to the largest count.
  Int64* counts;
  Int64* longest;

  /// Where the results of each query start, or null for rows of k.
  const Int64* offsets;
  void* distances;
  Int64* indices;
  Finish finish;
  /// Whether indices count through all clouds.
  bool global_indices;
  /// On the CPU, the index to report for each point, or null.
  const Int64* renumbering;
  /// If set, a search of a tree on the CPU adds the number of leaves and nodes that it visits.
  Int64* visits;

  /// `limit`, or the query's bound if that is less.
  template <class T>
  [[nodiscard]] constexpr T limit_of(Int64 query) const {
    const auto own = static_cast<T>(limit);
    const T bound = bounds != nullptr ? static_cast<const T*>(bounds)[query] : own;
    return bound < own ? bound : own;
  }

  /// `query` must be one of `run`.
  [[nodiscard]] constexpr Assignment assignment(Int64 run, Int64 query) const {
    const Int64 cloud = cloud_of_run != nullptr ? cloud_of_run[run] : run;
    const Int64 first_result = offsets != nullptr ? offsets[query] : query * k;
    const Int64 results = offsets != nullptr ? offsets[query + 1] - first_result : k;
    if (cloud < 0) return {0, 0, 0, 0, first_result, results};
    const Int64 points = clouds.size(cloud);
    return {cloud,
            clouds.start(cloud),
            static_cast<int>(points),
            static_cast<int>(results < points ? results : points),
            first_result,
            results};
  }
};

}  // namespace numkiln::neighbors
