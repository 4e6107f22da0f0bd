#pragma once

// What the CPU and CUDA each provide. All arrays are row-major, and on the device of the context.

#include <optional>
#include <vector>

#include "neighbors/costs.hpp"
#include "neighbors/request.hpp"
#include "neighbors/space.hpp"
#include "numkiln/array.hpp"

namespace numkiln::cpu {
class Context;
}
namespace numkiln::cuda {
class Context;
}

namespace numkiln::neighbors {

struct PointSet {
  Space space;
  /// Normalised or wrapped, if the space asks for that.
  Array rows;
  /// On a GPU, the host cannot read its table.
  Ranges clouds;
  Int64 largest_cloud = 0;

  [[nodiscard]] Int64 count() const { return rows.size() / space.dimension; }
  /// `clouds.slots(shift)`, for the host.
  [[nodiscard]] Int64 slots(int shift) const { return (count() >> shift) + clouds.count; }
};

/// A k-d tree of each cloud, without pointers. Every split is at a power of two, so the points of a
/// node are an aligned block, and its slot follows from its place (see Ranges). A node holds the
/// boxes of many children, which are tested at once. Each back end has its own layout.
struct Tree {
  /// The points, leaf by leaf.
  Array coordinates;
  /// Their indices within their clouds.
  Array indices;
  Array boxes;
  /// The least index in each box, so that ties can be pruned.
  Array least_indices;
  /// Whether the points in a lowest node are in any order, so that its leaves have one box.
  bool is_coarse = false;
};

/// The points in half precision, for the filter on a GPU.
struct Halves {
  /// The new origin, then the scale.
  Array frame;
  Array coordinates;
  Array half_norms;
};

struct Search {
  Request request;
  /// `request.runs`, for the host to read.
  Ranges runs;
  Int64 largest_run = 0;
  /// As in Bounds.
  Int64 likely = 0;
};

/// Some of the points, in their order.
struct Subset {
  Array rows;
  /// Of each among all points, on the host.
  std::vector<Int64> indices;
};

/// A small part of one cloud that holds the k nearest of every query, if finding it is faster than
/// building a tree of all.
std::optional<Subset> narrow(cpu::Context& context, const Space& space, const Array& rows,
                             const Array& queries, Int64 k);
inline std::optional<Subset> narrow(cuda::Context&, const Space&, const Array&, const Array&,
                                    Int64) {
  return std::nullopt;
}

/// Fills `to` with the rows of `from`, normalised or wrapped. An invalid row stays invalid.
void prepare_rows(cpu::Context& context, const Space& space, const void* box, const Array& from,
                  const Array& to);
void prepare_rows(cuda::Context& context, const Space& space, const void* box, const Array& from,
                  const Array& to);

// `queries` is how many will search one cloud. It decides how much preparation pays.

Tree build_tree(cpu::Context& context, const PointSet& points, double queries);
Tree build_tree(cuda::Context& context, const PointSet& points, double queries);

/// The tree of one cloud, if a search of it for the rows of `probes` shows that it beats a scan. A
/// GPU does not try, since the host would have to wait.
std::optional<Tree> try_tree(cpu::Context& context, const PointSet& points, const void* box,
                             const Array& probes, const Workload& work);
inline std::optional<Tree> try_tree(cuda::Context&, const PointSet&, const void*, const Array&,
                                    const Workload&) {
  return std::nullopt;
}

inline std::optional<Halves> prepare_scan(cpu::Context&, const PointSet&, double /*queries*/) {
  return std::nullopt;
}
std::optional<Halves> prepare_scan(cuda::Context& context, const PointSet& points, double queries);

// There is at least one query, and one result to find or to count.

void search_tree(cpu::Context& context, const PointSet& points, const Tree& tree,
                 const Search& search);
void search_tree(cuda::Context& context, const PointSet& points, const Tree& tree,
                 const Search& search);

void scan(cpu::Context& context, const PointSet& points, const std::optional<Halves>& halves,
          const Search& search);
void scan(cuda::Context& context, const PointSet& points, const std::optional<Halves>& halves,
          const Search& search);

}  // namespace numkiln::neighbors
