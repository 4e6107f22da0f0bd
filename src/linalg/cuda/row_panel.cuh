#pragma once

// Applies a factored panel to the rest of a matrix in shared memory. Its rows of U are then read by
// all lanes at once, 16 bytes at a time, which takes an eighth of the instructions of shuffles. The
// loops stay rolled, so the code fits in the instruction cache.

#include "linalg/cuda/row_group.cuh"

namespace numkiln::linalg {

/// Narrower panels pass over the matrix too often, and wider ones leave too much to shuffles.
inline constexpr int kPanel = 8;

using RowChunk = Chunk<Number, kChunkElements>;

/// What the exchanges of a panel come to. Rows count from the panel's first.
struct alignas(kWidestChunk) PanelMoves {
  /// The row that goes to each of the first places.
  int from[kPanel];
  /// The place of each of the first rows.
  int to[kPanel];
};

__forceinline__ RowChunk& chunk_at(Number* rows, int row, int chunk) {
  return reinterpret_cast<RowChunk*>(rows + row * kRowPitch)[chunk];
}

__forceinline__ void subtract_multiple(RowChunk& row, Number multiplier, const RowChunk& top) {
#pragma unroll
  for (int i = 0; i < kChunkElements; ++i) {
    row.values[i] = subtract_product(row.values[i], multiplier, top.values[i]);
  }
}

/// Makes the panel's exchanges in the chunks from `Begin` up to `End`, a chunk to each lane. With
/// `Solves`, also turns the first rows into rows of U.
template <int First, int Begin, int End, bool Solves>
__forceinline__ void raise_pivot_rows(Number* rows, const PanelMoves& shared_moves) {
  const PanelMoves moves = shared_moves;
#pragma unroll 1
  for (int chunk = Begin + group_lane(); chunk < End; chunk += kLanes) {
    RowChunk top[kPanel];
    RowChunk displaced[kPanel];
#pragma unroll
    for (int k = 0; k < kPanel; ++k) {
      top[k] = chunk_at(rows, moves.from[k], chunk);
      displaced[k] = chunk_at(rows, k, chunk);
    }
#pragma unroll
    for (int k = 1; Solves && k < kPanel; ++k) {
      Number multipliers[kPanel];
      read_chunks<kChunkElements>(multipliers, rows + k * kRowPitch + First);
#pragma unroll
      for (int earlier = 0; earlier < k; ++earlier)
        subtract_multiple(top[k], multipliers[earlier], top[earlier]);
    }
#pragma unroll
    for (int k = 0; k < kPanel; ++k) {
      if (moves.to[k] >= kPanel) chunk_at(rows, moves.to[k], chunk) = displaced[k];
      chunk_at(rows, k, chunk) = top[k];
    }
  }
}

/// The rank-kPanel update of the rows below the panel, in the chunks from `Begin` up to `End`.
template <int First, int Begin, int End>
__forceinline__ void update_below(Number* rows) {
  constexpr int kCount = kOrder - First - kPanel;
  constexpr int kHeld = slots_for(kCount);
  Number multipliers[kHeld][kPanel];
  Number* own[kHeld];
#pragma unroll
  for (int slot = 0; slot < kHeld; ++slot) {
    own[slot] = rows + (kPanel + clamped_row_of(slot, kCount)) * kRowPitch;
    read_chunks<kChunkElements>(multipliers[slot], own[slot] + First);
  }
#pragma unroll 1
  for (int chunk = Begin; chunk < End; ++chunk) {
    RowChunk values[kHeld]{};
#pragma unroll
    for (int slot = 0; slot < kHeld; ++slot) {
      if (has_row(slot, kCount)) values[slot] = chunk_at(own[slot], 0, chunk);
    }
#pragma unroll
    for (int k = 0; k < kPanel; ++k) {
      const RowChunk top = chunk_at(rows, k, chunk);
#pragma unroll
      for (int slot = 0; slot < kHeld; ++slot)
        subtract_multiple(values[slot], multipliers[slot][k], top);
    }
#pragma unroll
    for (int slot = 0; slot < kHeld; ++slot) {
      if (has_row(slot, kCount)) chunk_at(own[slot], 0, chunk) = values[slot];
    }
  }
}

/// The panel's own columns, from `First` on, are factored and in their places.
template <int First>
__forceinline__ void apply_panel(Number* matrix, const PanelMoves& moves) {
  constexpr int kBegin = (First + kPanel) / kChunkElements;
  constexpr int kEnd = (kRowLength + kChunkElements - 1) / kChunkElements;
  Number* const rows = matrix + First * kRowPitch;
  if constexpr (kKeepsLower && First > 0) {
    raise_pivot_rows<First, 0, First / kChunkElements, false>(rows, moves);
  }
  raise_pivot_rows<First, kBegin, kEnd, true>(rows, moves);
  __syncwarp();
  update_below<First, kBegin, kEnd>(rows);
  __syncwarp();
}

}  // namespace numkiln::linalg
