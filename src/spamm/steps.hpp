#pragma once

// What planning makes and execution takes. Both host and device compile this.

#include "spamm/tiles.hpp"

namespace numkiln::tiled {

/// A column of tiles of a block of a, times the matching row of a block of b.
struct Step {
  int a_block;
  int b_block;
  /// The tiles of the output block whose products passed.
  Mask products;
  /// Which column and row, from 0 to 3.
  unsigned short depth;

  [[nodiscard]] int a_tile(int row) const { return row * kFan + depth; }
  [[nodiscard]] int b_tile(int column) const { return depth * kFan + column; }
};

/// A block of the product. Its steps follow each other, in the order of the inner index.
struct Output {
  Int64 first_step;
  int step_count;
  int row;
  int column;
  /// As in Block, if the product is packed.
  int first;
  /// Those that a product passed for. The others are zero.
  Mask tiles;

  [[nodiscard]] Block block() const { return {0, row, column, first, tiles, tiles}; }
};

/// Outputs are taken column by column in patches of so many rows. Those that a GPU runs at once
/// then form a square, and share their operands in the cache.
inline constexpr int kPatchRows = 16;

inline constexpr int kEdges = 32;

/// Thresholds to try at once. The bits of positive numbers order as the numbers do, so even steps
/// in them are roughly even ratios.
struct Bracket {
  UInt64 low_bits;
  int shift;
  /// No edge lies above this.
  UInt64 top_bits;
  /// Blocks whose norms multiply to less are not opened. It is at most the lowest edge.
  double cutoff;
  /// A power of two that keeps the squares of skipped sums in range.
  double scale;

  [[nodiscard]] UInt64 edge_bits(int edge) const {
    const UInt64 bits = low_bits + (static_cast<UInt64>(edge) << shift);
    return bits < top_bits ? bits : top_bits;
  }
  /// For bits from the lowest edge up to the top: the first edge that lies above them.
  [[nodiscard]] int edge_above(UInt64 bits) const {
    return static_cast<int>((bits - low_bits) >> shift) + 1;
  }
  /// The square of a scaled sum. It is rounded up rather than lost to underflow.
  [[nodiscard]] double square(double sum) const {
    constexpr double kLeast = 0x1p-1000;
    const double scaled = sum * scale;
    return sum > 0 && scaled * scaled < kLeast ? kLeast : scaled * scaled;
  }
};

/// What each edge of a bracket would do as the threshold. The tallies of several outputs add up.
struct Tally {
  /// Over the output tiles, the squares of the sums of their skipped norm products.
  double squares[kEdges];
  Int64 kept[kEdges];
  /// The same over the output blocks, of the norm products of blocks that were not opened.
  double unopened_squares;
  /// Enough for any of the edges.
  Int64 steps;
};

struct Planning {
  Index a;
  Index b;
  Output* outputs;
  Int64 output_count;
  /// A survey may take a sample of the outputs, so far apart.
  Int64 stride = 1;

  [[nodiscard]] Output& output(Int64 at) const { return outputs[at * stride]; }
};

/// Fills the outputs' `step_count` and `tiles`, and their steps.
struct Listing {
  static constexpr const char* kTypeName = "numkiln::tiled::Listing";

  Planning planning;
  double threshold;
  Step* steps;
};

struct Multiplication {
  static constexpr const char* kTypeName = "numkiln::tiled::Multiplication";

  Operand a;
  Operand b;
  /// If dense, it is row-major, and every tile of an output is written.
  Tiles c;
  const Output* outputs;
  Int64 output_count;
  const Step* steps;
  /// For `multiply_by_warps`: how often an output is halved between thread blocks.
  int halvings = 0;
};

}  // namespace numkiln::tiled
