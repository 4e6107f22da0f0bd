#pragma once

// Substitute, for a group of lanes that shares complete factors by rows.

#include "linalg/cuda/row_group.cuh"

namespace numkiln::linalg {

using Rows = Number[kSlots][kRowLength];

__forceinline__ void read_rows(Rows& rows, const Number* matrix) {
#pragma unroll
  for (int slot = 0; slot < kSlots; ++slot) {
    read_chunks<kChunkElements>(rows[slot], matrix + clamped_row_of(slot) * kRowPitch);
  }
}

/// Prepares to divide by the diagonal, and returns the info that it shows.
__forceinline__ int read_diagonal(Divisor<Number> (&diagonal)[kSlots], const Number* matrix) {
  unsigned earliest_zero = 0;
#pragma unroll
  for (int slot = kSlots - 1; slot >= 0; --slot) {
    const int row = clamped_row_of(slot);
    const Number entry = matrix[row * (kRowPitch + 1)];
    diagonal[slot] = Divisor<Number>(entry);
    if (magnitude(entry) == 0) earliest_zero = ~static_cast<unsigned>(row);
  }
  return static_cast<int>(~group_max<kLanes>(earliest_zero) + 1);
}

/// Fills `sources` from given pivots, as `factor` would have. False if they are impossible.
__forceinline__ bool trace_pivots(const int* pivots, int* sources) {
  bool possible = true;
#pragma unroll
  for (int slot = 0; slot < kSlots; ++slot) {
    const int row = clamped_row_of(slot);
    possible = possible && is_possible_pivot(pivots[row], row, kOrder);
    // Undoing the exchanges, last first, leads from a row to where it came from.
    int source = row + 1;
#pragma unroll
    for (int k = kOrder; k >= 1; --k) {
      source = source == k ? pivots[k - 1] : (source == pivots[k - 1] ? k : source);
    }
    if (has_row(slot)) sources[row] = min(max(source, 1), kOrder) - 1;
  }
  __syncwarp();
  return group_ballot<kLanes>(!possible) == 0;
}

/// Solves with one triangle of the factors, which `rows` holds in their final order.
template <bool Lower, bool UnitDiagonal, int Columns>
__forceinline__ void substitute(const Rows& rows, const Divisor<Number> (&diagonal)[kSlots],
                                Number (&y)[kSlots][Columns]) {
  const auto finished = [&](int slot, int column) {
    return UnitDiagonal ? y[slot][column] : diagonal[slot].divide(y[slot][column]);
  };
#pragma unroll
  for (int step = 0; step + 1 < kOrder; ++step) {
    const int k = Lower ? step : kOrder - 1 - step;
#pragma unroll
    for (int column = 0; column < Columns; ++column) {
      const Number known = from_lane<kLanes>(finished(k / kLanes, column), k % kLanes);
#pragma unroll
      for (int slot = 0; slot < kSlots; ++slot) {
        const bool same_slot = slot == k / kLanes;
        const bool follows = Lower ? (same_slot ? group_lane() > k % kLanes : slot > k / kLanes)
                                   : (same_slot ? group_lane() < k % kLanes : slot < k / kLanes);
        if (follows) y[slot][column] = subtract_product(y[slot][column], rows[slot][k], known);
      }
    }
  }
#pragma unroll
  for (int slot = 0; slot < kSlots; ++slot) {
#pragma unroll
    for (int column = 0; column < Columns; ++column) y[slot][column] = finished(slot, column);
  }
}

}  // namespace numkiln::linalg
