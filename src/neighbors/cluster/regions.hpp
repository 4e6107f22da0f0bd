#pragma once

#include <vector>

#include "neighbors/best.hpp"
#include "runtime/cluster/ranks.hpp"

namespace numkiln::neighbors {

/// For each rank, some rows of an array.
using RowsByRank = std::vector<std::vector<Int64>>;

/// Space cut into a region for each rank, with about as many points in each: the top of a k-d tree.
/// All arrays are row-major, on the host, and of the space's type.
class Regions {
 public:
  /// Every rank gives its points, of which all have `total`.
  Regions(const runtime::Ranks& ranks, const Space& space, const Array& points, Int64 total);

  // These keep the order of the rows.
  [[nodiscard]] const RowsByRank& homes_of_points() const { return homes_of_points_; }
  [[nodiscard]] RowsByRank homes_of(const Array& queries) const;

  /// The other ranks that may hold a better neighbour than a query has found at home.
  [[nodiscard]] RowsByRank rivals_of(const Array& queries, const RowsByRank& homes,
                                     const Best& best, double largest_key) const;

 private:
  struct Split {
    int axis;
    double value;
  };

  /// A run of ranks. Each of two or more has another middle, which names its split and its box.
  struct Node {
    int begin;
    int end;

    [[nodiscard]] bool is_leaf() const { return end - begin == 1; }
    [[nodiscard]] int middle() const { return begin + (end - begin) / 2; }
    [[nodiscard]] Node lower() const { return {begin, middle()}; }
    [[nodiscard]] Node upper() const { return {middle(), end}; }
    [[nodiscard]] std::size_t box() const { return is_leaf() ? 2 * begin : 2 * middle() - 1; }
  };

  [[nodiscard]] Array prepared(const Array& rows) const;
  void split(Node node, std::span<const double*> sample);
  [[nodiscard]] RowsByRank locate(const Array& rows) const;
  void bound(const runtime::Ranks& ranks, const Array& rows);
  void unite(Node node);
  template <class T>
  [[nodiscard]] double least_key(Node node, const T* row) const;
  template <class T, class Visit>
  void visit_within(Node node, int home, const T* row, double key, const Visit& visit) const;

  const Space& space_;
  /// As the kernels round them.
  std::vector<double> edges_;
  Node root_;
  std::vector<Split> splits_;
  /// For each axis of each box, the least coordinate and the negative of the greatest.
  std::vector<double> boxes_;
  RowsByRank homes_of_points_;
};

}  // namespace numkiln::neighbors
