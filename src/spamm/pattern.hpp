#pragma once

// Which tiles a packed matrix has. The host keeps this, at one record for every 128 x 128 elements.

#include <span>
#include <vector>

#include "spamm/strips.hpp"

namespace numkiln::tiled {

struct Pattern {
  /// As in Index.
  std::vector<Block> blocks;
  std::vector<Int64> starts;
  Int64 stored_tiles = 0;

  [[nodiscard]] std::span<const Block> strip(int row) const {
    return {blocks.data() + starts[row], blocks.data() + starts[row + 1]};
  }

  /// The Frobenius norm of the matrix.
  [[nodiscard]] double norm() const;
};

Int64 count_present(std::span<const Block> blocks);

/// Throws unless a Block can place so many tiles.
void require_countable(Int64 tiles);

/// A pattern with room for the present tiles of `blocks`, which may come in any order and repeat.
Pattern lay_out(Int64 rows, std::vector<Block> blocks);

/// The blocks of the transposed matrix.
std::vector<Block> transposed(std::span<const Block> blocks);

/// Those of the identity.
std::vector<Block> diagonal_blocks(Int64 order, Strips strips);

/// Marks the smallest tiles absent, as long as together they have a norm of at most `tolerance`,
/// and returns that norm. Tiles of nearly equal norm share their fate, on all ranks.
double drop_small_tiles(std::span<Block> blocks, std::span<const double> norms, double tolerance,
                        const Ranks& ranks = Ranks::alone());

}  // namespace numkiln::tiled
