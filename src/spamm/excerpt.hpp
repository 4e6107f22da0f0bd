#pragma once

// Some of the tiles of a matrix, on their way to another device or rank.

#include <span>
#include <vector>

#include "spamm/matrix.hpp"

namespace numkiln::tiled {

/// Stores only the present tiles, one after another from `first` on. Returns where they end.
Int64 pack_places(std::span<Block> blocks, Int64 first = 0);

/// Copies the stored tiles of `blocks` from a matrix to their places in `target`, on the worker.
/// Those that the matrix lacks are zero.
void copy_tiles(const runtime::Errand& errand, const Matrix& from, std::span<const Block> blocks,
                const Tiles& target);

/// The present tiles of `blocks`, one after another, on the host.
Array take_tiles(const runtime::Errand& errand, const Matrix& from, std::vector<Block> blocks);

/// A matrix of blocks that are sorted by row and column, and have their tiles in `tiles`, on the
/// worker. Without `norms`, it cannot be a factor of a product.
Matrix assemble(const runtime::Errand& errand, const Shape& shape, std::vector<Block> blocks,
                const Array& tiles, std::span<const double> norms = {});

/// The tiles of a step's blocks that its products read.
struct Read {
  Mask a;
  Mask b;
};
Read tiles_read_by(const Step& step);

}  // namespace numkiln::tiled
