#pragma once

// Which rank holds which strips of a matrix. A rank that is alone has all.

#include <array>
#include <utility>

#include "core/cuts.hpp"
#include "runtime/cluster/ranks.hpp"
#include "spamm/root_sum.hpp"
#include "spamm/tiles.hpp"

namespace numkiln::tiled {

using runtime::Ranks;

struct Strips {
  int first;
  int end;

  static Strips of(int rank, const Ranks& ranks, Int64 rows) {
    const auto start = [&](int at) {
      return static_cast<int>(even_start(blocks_along(rows), ranks.size(), at));
    };
    return {start(rank), start(rank + 1)};
  }
  static Strips own(const Ranks& ranks, Int64 rows) { return of(ranks.rank(), ranks, rows); }

  [[nodiscard]] bool holds(int strip) const { return first <= strip && strip < end; }
  /// Its first row and the end of its rows, in a matrix that has so many.
  [[nodiscard]] std::pair<Int64, Int64> rows_within(Int64 rows) const {
    return {std::min(Int64{first} * kBlock, rows), std::min(Int64{end} * kBlock, rows)};
  }
};

inline int owner_of(int strip, const Ranks& ranks, Int64 rows) {
  return static_cast<int>(first_where(0, ranks.size(), [&](Int64 rank) {
    return Strips::of(static_cast<int>(rank), ranks, rows).end > strip;
  }));
}

/// The Frobenius norm of the whole, from that of each rank's strips.
inline double whole_norm(const Ranks& ranks, double own) {
  return ranks.reduce(
      own, [](double left, double right) { return root_sum_square(std::array{left, right}); });
}

}  // namespace numkiln::tiled
