#pragma once

// The working memory of block_per_system for one system. Both host and device compile this file.

#include "runtime/device/basics.hpp"

namespace numkiln::linalg {

/// In this order: the matrix, a block of right-hand sides, the pivots, and the source of each row.
struct BlockWorkspace {
  device::Int64 order;
  device::Int64 columns;
  device::Int64 element_size;

  /// Odd, so that a column of the matrix spreads over the banks of shared memory.
  [[nodiscard]] constexpr device::Int64 pitch() const { return order | 1; }
  [[nodiscard]] constexpr device::Int64 rhs_offset() const {
    return order * pitch() * element_size;
  }
  [[nodiscard]] constexpr device::Int64 pivots_offset() const {
    return rhs_offset() + order * columns * element_size;
  }
  [[nodiscard]] constexpr device::Int64 bytes() const {
    return (pivots_offset() + 2 * order * 4 + 15) / 16 * 16;
  }
};

}  // namespace numkiln::linalg
