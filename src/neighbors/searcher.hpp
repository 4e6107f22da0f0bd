#pragma once

#include <optional>

#include "neighbors/backends.hpp"
#include "neighbors/clouds.hpp"
#include "runtime/errand.hpp"

namespace numkiln::neighbors {

/// What other points have shown. It changes no result that could improve on theirs.
struct Bounds {
  /// As in Request.
  Array keys;
  /// How many neighbours of a query are likely to pass; 0 if that is not known.
  Int64 likely = 0;
};

/// What each query is to get.
struct Sought {
  Int64 k;
  double max_distance;
  /// In place of distances. Several keys may round to one distance, so only they can be merged.
  bool as_keys = false;
  /// As in Request.
  const Int64* renumbering = nullptr;
  const Bounds* bounds = nullptr;
};

/// Points that are ready to be searched, on the worker of an errand. Later errands must have the
/// same worker, and `adopt` the searcher.
class Searcher {
 public:
  /// `rows` are on the worker already, and are kept. `method` is kScan or kTree. `queries` is how
  /// many will search one cloud.
  Searcher(const runtime::Errand& errand, const Space& space, const Array& rows,
           const Partition& clouds, NeighborMethod method, double queries);

  /// Changes from a scan to a tree, if that proves faster for these queries, or for the points.
  void try_tree(const runtime::Errand& errand, const Array* queries, const Workload& work);

  [[nodiscard]] NeighborMethod method() const {
    return tree_ ? NeighborMethod::kTree : NeighborMethod::kScan;
  }

  [[nodiscard]] Device device() const { return points_.rows.device(); }
  [[nodiscard]] const Space& space() const { return points_.space; }
  [[nodiscard]] Int64 largest_cloud() const { return points_.largest_cloud; }

  void adopt(runtime::Context& context) const;

  // With null for `queries`, each point searches for the others.

  Neighbors nearest(runtime::Errand& errand, const Queries* queries, const Sought& sought) const;
  NeighborLists within(runtime::Errand& errand, const Queries* queries, double radius,
                       Int64 limit) const;

 private:
  /// A search, and the arrays that it points into.
  struct Pending {
    Search search;
    /// The queries' shape without its last axis.
    Shape shape;
    std::optional<Array> rows;
    std::optional<Array> starts;
    std::optional<Array> cloud_of_run;
    std::optional<Array> bounds;
  };

  [[nodiscard]] Array prepared(const runtime::Errand& errand, const Space& space,
                               const Array& rows) const;
  [[nodiscard]] Pending begin(const runtime::Errand& errand, const Queries* queries,
                              double radius) const;
  /// Reports progress from the share `from` to the share `to`.
  void run(const runtime::Errand& errand, Search search, double from, double to) const;

  const Partition& clouds_;
  std::optional<Array> box_;
  std::optional<Array> starts_;
  PointSet points_;
  /// Without a tree, a search is a scan.
  std::optional<Tree> tree_;
  std::optional<Halves> halves_;
};

}  // namespace numkiln::neighbors
