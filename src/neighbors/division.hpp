#pragma once

// Cuts a search into pieces: a shard of the points with a batch of the queries. It is a pure
// function.

#include <vector>

#include "neighbors/searcher.hpp"
#include "runtime/crew.hpp"

namespace numkiln::neighbors {

struct Whole {
  const Space& space;
  const Array& points;
  const Partition& clouds;
  /// Null if each point searches for the others.
  const Queries* queries;
  const KnnOptions& options;
  /// All the points, if they are on the crew's one device already.
  const Searcher* ready = nullptr;

  [[nodiscard]] const Partition& runs() const {
    return queries != nullptr ? queries->runs : clouds;
  }
  /// What a device needs to search it in one piece.
  [[nodiscard]] double bytes() const;
};

struct Division {
  struct Shard {
    Rows points;
    /// Over all its pieces.
    Int64 queries;
    Int64 pieces;
  };
  struct Piece {
    std::size_t shard;
    Rows queries;
  };

  std::vector<Shard> shards;
  /// Of each member, shard by shard.
  std::vector<std::vector<Piece>> pieces;
  /// Of each member: the queries that it keeps for all its shards. There may be none.
  std::vector<Rows> held;
  /// If not, each query is in exactly one piece.
  bool needs_merging = false;
};

Division divide(const runtime::Crew& crew, const Whole& whole);

}  // namespace numkiln::neighbors
