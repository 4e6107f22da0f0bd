#pragma once

// The working memory of one system, for the kernels that keep it in dynamic shared memory or in
// scratch. Both host and device compile this file.

#include "runtime/device/basics.hpp"

namespace numkiln::linalg {

using device::Int64;

/// The bytes of an odd number of 16-byte chunks. Lanes that read a chunk each, that far apart, meet
/// in no bank of shared memory.
constexpr Int64 in_odd_chunks(Int64 bytes) { return ((bytes + 15) / 16 | 1) * 16; }

/// For block_per_system: the row-major matrix, padded to whole panels, with a block of right-hand
/// sides on its right; then the pivots, and the source of each row.
struct BlockWorkspace {
  Int64 rows;
  Int64 order;
  Int64 columns;
  Int64 element_size;
  /// A panel, or a slab.
  Int64 unit;
  bool is_shared = true;

  /// Rows in scratch start at a line of the cache.
  [[nodiscard]] constexpr Int64 aligned(Int64 bytes) const {
    return is_shared ? in_odd_chunks(bytes) : (bytes + 127) / 128 * 128;
  }
  [[nodiscard]] constexpr Int64 padded(Int64 size) const { return (size + unit - 1) / unit * unit; }
  [[nodiscard]] constexpr Int64 steps() const { return rows < order ? rows : order; }
  [[nodiscard]] constexpr Int64 pitch() const {
    return aligned((padded(order) + columns) * element_size) / element_size;
  }
  [[nodiscard]] constexpr Int64 pivots_offset() const {
    return padded(rows) * pitch() * element_size;
  }
  [[nodiscard]] constexpr Int64 bytes() const { return aligned(pivots_offset() + 2 * steps() * 4); }
};

/// What a block whose matrix is in scratch keeps in shared memory: the source of each row, and a
/// slab.
struct SlabWorkspace {
  /// A multiple of the columns.
  Int64 rows;
  Int64 columns;
  Int64 element_size;

  /// Factoring takes all rows of a slab at once, and substituting only its square on the diagonal.
  static constexpr SlabWorkspace of(const BlockWorkspace& matrix, Int64 columns, bool factors) {
    return {factors ? (matrix.rows + columns - 1) / columns * columns : columns, columns,
            matrix.element_size};
  }

  [[nodiscard]] constexpr Int64 pitch() const {
    return in_odd_chunks(columns * element_size) / element_size;
  }
  [[nodiscard]] constexpr Int64 values_offset() const { return rows * 4; }
  [[nodiscard]] constexpr Int64 bytes() const {
    return values_offset() + rows * pitch() * element_size;
  }
};

/// For team_per_system: the columns of the matrix, of a block of right-hand sides and of one
/// reflector; then the weights, the norms, the scales of the right-hand sides, and the source of
/// each column.
struct TeamWorkspace {
  Int64 rows;
  Int64 order;
  Int64 columns;
  Int64 element_size;

  [[nodiscard]] constexpr Int64 column_bytes() const { return in_odd_chunks(rows * element_size); }
  [[nodiscard]] constexpr Int64 pitch() const { return column_bytes() / element_size; }
  [[nodiscard]] constexpr Int64 weights_offset() const {
    return (order + columns + 1) * column_bytes();
  }
  [[nodiscard]] constexpr Int64 norms_offset() const {
    return weights_offset() + (order + 1) * element_size;
  }
  [[nodiscard]] constexpr Int64 sources_offset() const {
    return norms_offset() + (order + columns) * element_size;
  }
  [[nodiscard]] constexpr Int64 bytes() const {
    return in_odd_chunks(sources_offset() + order * 4);
  }
  /// How many of the first columns must lie elsewhere, for the rest to fit a `room` that is too
  /// small. Those are finished first, and so are read least.
  [[nodiscard]] constexpr Int64 spilled_from(Int64 room) const {
    return (bytes() - room + column_bytes() - 1) / column_bytes();
  }
};

}  // namespace numkiln::linalg
