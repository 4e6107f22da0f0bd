#pragma once

// LU, for a group of lanes that shares a matrix by rows.
//
// The steps run in phases. A phase reads the rows that are left from shared memory, and writes them
// back to their new places. In between, rows stay in their lanes. While many rows are left, a phase
// holds only a panel of their columns; after that it holds all that are left of them, until the
// rows fit in one slot fewer.

#include "linalg/cuda/row_panel.cuh"
#include "linalg/cuda/row_pivoting.cuh"

namespace numkiln::linalg {

/// What a factorisation leaves in shared memory besides the matrix.
struct Notes {
  /// LAPACK's, with kNotesPivots.
  int* pivots;
  /// The row that became each row, if right-hand sides follow.
  int* sources;
  PanelMoves<kPanel>* moves;
};

/// Moves the first `Columns` columns of the rows from `First` on to the places that a search gave
/// them.
template <int First, int Columns, int Held>
__forceinline__ void move_left_part(Number* matrix, const PivotSearch<kLanes, Held>& search) {
  constexpr int kCount = kRows - First;
  constexpr int kBatch = Columns < 4 * kChunkElements ? Columns : 4 * kChunkElements;
  if constexpr (Columns > 0) {
    Number* const rows = matrix + First * kRowPitch + Columns - kBatch;
    Number entries[Held][kBatch];
#pragma unroll
    for (int slot = 0; slot < Held; ++slot) {
      read_chunks<kChunkElements>(entries[slot], rows + clamped_row_of(slot, kCount) * kRowPitch);
    }
    __syncwarp();
#pragma unroll
    for (int slot = 0; slot < Held; ++slot) {
      if (!has_row(slot, kCount)) continue;
      write_chunks<kChunkElements>(rows + search.place(slot) * kRowPitch, entries[slot]);
    }
    move_left_part<First, Columns - kBatch>(matrix, search);
  }
}

/// Does `Steps` steps from `First` on, in the columns from `Begin` up to `End`.
template <int First, int Steps, int Begin, int End>
__forceinline__ void run_phase(Number* matrix, const Notes& notes) {
  constexpr int kCount = kRows - First;
  constexpr int kHeld = slots_for(kCount);
  constexpr bool kIsPanel = End < kRowLength;

  Number rows[kHeld][End - Begin];
  [[maybe_unused]] int origins[kHeld];
#pragma unroll
  for (int slot = 0; slot < kHeld; ++slot) {
    const int row = First + clamped_row_of(slot, kCount);
    read_chunks<kChunkElements>(rows[slot], matrix + row * kRowPitch + Begin);
    if constexpr (kNeedsSources) origins[slot] = First == 0 ? row : notes.sources[row];
  }
  __syncwarp();

  PivotSearch<kLanes, kHeld> search(kCount);
#pragma unroll
  for (int step = 0; step < Steps; ++step) {
    const int pivot =
        eliminate_column<(kKeepsLower || kIsPanel)>(rows, First - Begin + step, step, search);
    if (kNotesPivots && group_lane() == 0) notes.pivots[First + step] = First + pivot + 1;
  }

#pragma unroll
  for (int slot = 0; slot < kHeld; ++slot) {
    if (!has_row(slot, kCount)) continue;
    const int place = search.place(slot);
    write_chunks<kChunkElements>(matrix + (First + place) * kRowPitch + Begin, rows[slot]);
    if constexpr (kNeedsSources) notes.sources[First + place] = origins[slot];
    if constexpr (kIsPanel) notes.moves->note(row_of(slot), place);
  }
  if constexpr (kKeepsLower && !kIsPanel) move_left_part<First, Begin>(matrix, search);
  __syncwarp();
}

/// Factors `matrix` in place, from step `First` on.
template <int First = 0>
__forceinline__ void factor_by_lu(Number* matrix, const Notes& notes) {
  constexpr int kCount = kRows - First;
  constexpr int kLeft = kSteps - First;
  if constexpr (kCount > constants::kMostWholeRows && kLeft > kPanel) {
    run_phase<First, kPanel, First, First + kPanel>(matrix, notes);
    apply_panel<First>(matrix, *notes.moves);
    factor_by_lu<First + kPanel>(matrix, notes);
  } else {
    constexpr int kHeld = slots_for(kCount);
    // The last row needs no step.
    constexpr int kMost = kHeld > 1 ? kCount - (kHeld - 1) * kLanes : kCount - 1;
    constexpr int kNow = kMost < kLeft ? kMost : kLeft;
    constexpr int kBegin = First / kChunkElements * kChunkElements;
    if (kNotesPivots && kHeld == 1 && kRows == kSteps && group_lane() == 0) {
      notes.pivots[kSteps - 1] = kSteps;
    }
    run_phase<First, kNow, kBegin, kRowLength>(matrix, notes);
    if constexpr (kHeld > 1 && kNow < kLeft) factor_by_lu<First + kNow>(matrix, notes);
  }
}

}  // namespace numkiln::linalg
