#pragma once

// The passes that read each tile once. Both host and device compile this.

#include "spamm/tiles.hpp"

namespace numkiln::tiled {

enum class Reading : unsigned char {
  kPlain,
  kTransposed,
  /// The symmetric matrix that has this upper triangle.
  kMirrored,
};

struct Term {
  /// Without blocks in its index, it is dense.
  Operand matrix;
  double factor;
  Reading reading;

  /// What it adds to a tile of the sum, but for the factor.
  [[nodiscard]] TileView view_of(const Block& target, int tile) const {
    const Int64 row = Int64{target.row} * kFan + tile / kFan;
    const Int64 column = Int64{target.column} * kFan + tile % kFan;
    const bool mirrors = reading == Reading::kMirrored;
    if (reading == Reading::kTransposed || (mirrors && row > column)) {
      const TileView view = find(target.column, target.row, tile % kFan * kFan + tile / kFan);
      return {view.offset, view.column_stride, view.row_stride, view.columns, view.rows};
    }
    TileView view = find(target.row, target.column, tile);
    view.is_mirrored = mirrors && row == column;
    return view;
  }

  [[nodiscard]] TileView find(int strip, int column, int tile) const {
    const Index& index = matrix.index;
    if (index.blocks == nullptr) return matrix.tiles.view_of({0, strip, column, 0, 0, 0}, tile);
    const Int64 entry = index.find(strip, column);
    if (entry < 0 || !has_tile(index.blocks[entry].present, tile)) return {};
    return matrix.tiles.view_of(index.blocks[entry], tile);
  }
};

/// Over the tiles of a matrix. It starts as zeros.
struct Extremes {
  /// The bits of the largest norm that is finite.
  UInt64 largest_bits;
  UInt64 has_other_norms;
};

/// A sum of scaled matrices and a multiple of the identity, rounded once. It is stored, measured,
/// or both.
struct Combination {
  static constexpr const char* kTypeName = "numkiln::tiled::Combination";
  static constexpr int kMostTerms = 2;

  Term terms[kMostTerms];
  int term_count;
  double shift;

  /// Its data is null if nothing is stored.
  Tiles target;
  /// Whether the target has all its tiles. If not, `blocks` tells which it stores, and a tile that
  /// proves to be zero is marked absent.
  bool is_whole;
  Int64 block_count;
  Block* blocks;

  // Null if nothing is measured.
  double* norms;
  Extremes* extremes;

  [[nodiscard]] static Combination copy_of(const Operand& matrix) {
    Combination copy{};
    copy.terms[copy.term_count++] = {matrix, 1, Reading::kPlain};
    return copy;
  }

  [[nodiscard]] Block block_at(Int64 entry) const {
    return is_whole ? whole_block(target.rows, target.columns, entry) : blocks[entry];
  }
  /// The elements on the diagonal of a tile that get the shift.
  [[nodiscard]] int shifted_in(const Block& block, int tile) const {
    if (shift == 0 || block.row != block.column || tile / kFan != tile % kFan) return 0;
    return share_within(target.rows, Int64{block.row} * kBlock + Int64{tile / kFan} * kTile, kTile);
  }
  [[nodiscard]] bool is_copy() const {
    return term_count == 1 && terms[0].factor == 1 && shift == 0;
  }
};

/// A sum of squares outside 1 / kSafeSquares to kSafeSquares may have left the range of float64.
/// Scaling the elements by kRescue, or by its inverse, brings it back.
inline constexpr double kSafeSquares = 0x1p900;
inline constexpr double kRescue = 0x1p600;

/// Gershgorin's discs of some rows of a square matrix.
struct Discs {
  static constexpr const char* kTypeName = "numkiln::tiled::Discs";

  Operand matrix;
  /// The first is that of a strip.
  Int64 first_row;
  Int64 rows;
  /// The diagonal.
  double* centres;
  /// For each row, the sum of its other magnitudes. It may be null.
  double* radii;
};

}  // namespace numkiln::tiled
