#pragma once

#include "core/function_ref.hpp"
#include "neighbors/clouds.hpp"
#include "neighbors/space.hpp"
#include "runtime/errand.hpp"

namespace numkiln::neighbors {

/// The nearest points so far of each query, on the host, as keys. Keys and indices order all
/// points, so the result does not depend on the order in which they come.
class Best {
 public:
  /// Where a row of findings belongs.
  struct Place {
    Int64 row;
    /// Is added to its indices.
    Int64 shift = 0;
    /// The index that is then no neighbour.
    Int64 own = -1;
  };
  using Placing = FunctionRef<Place(Int64)>;

  /// It works in the two results of an errand on the CPU. Their values are unset.
  static Best results_of(runtime::Errand& host, DType dtype, const Shape& shape);

  void clear() const;
  // `found` has a row of keys for each of some different queries, of any length.
  void set(const Neighbors& found, Placing placing) const;
  void add(const Neighbors& found, Placing placing) const;

  /// That of the last neighbour, which is infinite while it is missing.
  [[nodiscard]] double worst_key(Int64 row) const;
  /// A copy of those of some rows.
  [[nodiscard]] Array worst_keys(Int64 count, FunctionRef<Int64(Int64)> row_at) const;
  [[nodiscard]] Array worst_keys(Rows rows) const {
    return worst_keys(rows.count(), [&](Int64 at) { return rows.begin + at; });
  }

  /// Turns the keys into distances.
  void finish(Finish finish) const;

 private:
  explicit Best(Neighbors lists);

  void merge(const Neighbors& found, Placing placing, Int64 known) const;

  Neighbors lists_;
  Int64 k_;
};

}  // namespace numkiln::neighbors
