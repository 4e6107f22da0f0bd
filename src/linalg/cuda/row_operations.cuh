#pragma once

// The two operations of an elimination: exchanging rows, and subtracting a multiple of one.

#include "linalg/cuda/task.cuh"

namespace numkiln::linalg {

/// Where the row at `place` is after rows `a` and `b` are exchanged.
constexpr int exchanged(int place, int a, int b) {
  return place == a ? b : (place == b ? a : place);
}

/// What the exchanges of a panel come to. Rows count from the panel's first.
template <int Panel>
struct alignas(kWidestChunk) PanelMoves {
  __forceinline__ void note(int row, int place) {
    if (place < Panel) from[place] = row;
    if (row < Panel) to[row] = place;
  }

  /// The row that goes to each of the first places.
  int from[Panel];
  /// The place of each of the first rows.
  int to[Panel];
};

template <int Width>
__forceinline__ void subtract_multiple(Chunk<Number, Width>& row, Number multiplier,
                                       const Chunk<Number, Width>& top) {
#pragma unroll
  for (int i = 0; i < Width; ++i) {
    row.values[i] = subtract_product(row.values[i], multiplier, top.values[i]);
  }
}

}  // namespace numkiln::linalg
