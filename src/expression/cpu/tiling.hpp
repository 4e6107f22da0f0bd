#pragma once

#include <cstdint>

#include "expression/loop.hpp"

namespace numkiln::expression {

/// Cuts a loop into blocks, each a few rows of a stretch of the last axis.
struct Tiling {
  /// A block has up to `block` elements, or with a cross axis a few times as many.
  Tiling(const Loop& loop, std::int64_t block);

  /// The axis along which the rows lie, if a block can have several.
  int row_axis = Loop::kNoAxis;
  /// The extent of a whole block along each axis, and the number of blocks.
  Shape extents;
  Shape counts;
};

}  // namespace numkiln::expression
