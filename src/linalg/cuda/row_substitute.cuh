#pragma once

// Substitute, for a group of lanes that shares complete factors by rows.

#include "linalg/cuda/row_group.cuh"

namespace numkiln::linalg {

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
  return lane_where<kLanes>(!possible) < 0;
}

/// Solves with one triangle of the factors. A row whose unknown is found goes on being updated, to
/// no purpose, since that is cheaper than leaving it out.
template <bool Lower, bool UnitDiagonal, int Columns>
__forceinline__ void substitute(const Number* matrix, const Divisor<Number> (&diagonal)[kSlots],
                                Number (&y)[kSlots][Columns]) {
  Number entries[kSlots][kChunkElements];
  Number found[Columns]{};
#pragma unroll
  for (int step = 0; step < kOrder; ++step) {
    const int k = Lower ? step : kOrder - 1 - step;
    const int home = k / kLanes;
    const int within = k % kChunkElements;
    const bool ends_slot = step + 1 == kOrder || k % kLanes == (Lower ? kLanes - 1 : 0);
#pragma unroll
    for (int slot = Lower ? home : 0; slot < (Lower ? kSlots : home + 1); ++slot) {
      if (step > 0 && within != (Lower ? 0 : kChunkElements - 1)) continue;
      read_chunks<kChunkElements>(entries[slot],
                                  matrix + clamped_row_of(slot) * kRowPitch + k - within);
    }
#pragma unroll
    for (int column = 0; column < Columns; ++column) {
      const Number own = UnitDiagonal ? y[home][column] : diagonal[home].divide(y[home][column]);
      const Number known = from_lane<kLanes>(own, k % kLanes);
      found[column] = select(group_lane() == k % kLanes, own, found[column]);
#pragma unroll
      for (int slot = Lower ? home : 0; slot < (Lower ? kSlots : home + 1); ++slot) {
        y[slot][column] = subtract_product(y[slot][column], entries[slot][within], known);
      }
      if (ends_slot) y[home][column] = found[column];
    }
  }
}

}  // namespace numkiln::linalg
