#pragma once

// Factor, for a group of lanes that shares a matrix by rows.
//
// Rows are not exchanged: the row that wins a step stays in its lane, is broadcast from there by
// shuffles, and takes no further part. That leaves holes, so the steps run in phases. When the rows
// that are left fit in one slot fewer, all rows go to their places in shared memory, and the next
// phase reads only those that are left.

#include "linalg/cuda/row_group.cuh"

namespace numkiln::linalg {

/// Chooses each step's pivot among `Count` rows, and tracks where each row belongs.
template <int Count>
class PivotSearch {
 public:
  static constexpr int kHeld = slots_for(Count);

  __forceinline__ PivotSearch() {
#pragma unroll
    for (int slot = 0; slot < kHeld; ++slot) {
      waiting_[slot] = has_row(slot, Count);
      place_[slot] = row_of(slot);
    }
  }

  /// Finds the largest of the waiting rows' `entries`, and moves it to place `step`. Returns the
  /// place that it came from, which is LAPACK's pivot if the factors are written.
  __forceinline__ int choose(const Number (&entries)[kHeld], int step) {
    using Key = decltype(ordered_bits(RealOf<Number>{}));
    // The top bit lifts even a zero above the rows that are done.
    constexpr Key kWaiting = Key{1} << (8 * sizeof(Key) - 1);
    Key keys[kHeld];
    Key own_best = 0;
#pragma unroll
    for (int slot = 0; slot < kHeld; ++slot) {
      keys[slot] = waiting_[slot] ? ordered_bits(magnitude(entries[slot])) | kWaiting : 0;
      own_best = max(own_best, keys[slot]);
    }
    const Key best = group_max<kLanes>(own_best);

    // Of equal rows, the one in the earliest place wins.
    unsigned earliest = 0;
#pragma unroll
    for (int slot = kHeld - 1; slot >= 0; --slot) {
      const unsigned rank = kWritesFactors ? place_[slot] * kWarpSize + row_of(slot) : row_of(slot);
      if (keys[slot] == best) earliest = kWritesFactors ? max(earliest, ~rank) : ~rank;
    }
    const unsigned rank = ~group_max<kLanes>(earliest);
    winner_ = kWritesFactors ? rank % kWarpSize : rank;
    const int pivot = rank / kWarpSize;

#pragma unroll
    for (int slot = 0; slot < kHeld; ++slot) {
      if (kWritesFactors && place_[slot] == step) place_[slot] = pivot;
      if (wins(slot)) place_[slot] = step;
      waiting_[slot] = waiting_[slot] && !wins(slot);
    }
    return pivot;
  }

  /// One element of the winning row, for every lane.
  __forceinline__ Number broadcast(const Number (&entries)[kHeld]) const {
    Number own = entries[0];
#pragma unroll
    for (int slot = 1; slot < kHeld; ++slot) own = select(wins(slot), entries[slot], own);
    return from_lane<kLanes>(own, winner_);
  }

  /// Gives the rows that still wait after `steps` steps the places below. With written factors,
  /// they have them already.
  __forceinline__ void close_ranks(int steps) {
    if constexpr (!kWritesFactors) {
#pragma unroll
      for (int slot = 0; slot < kHeld; ++slot) {
        const unsigned lanes = group_ballot<kLanes>(waiting_[slot]);
        if (waiting_[slot]) place_[slot] = steps + __popc(lanes & ((1U << group_lane()) - 1));
        steps += __popc(lanes);
      }
    }
  }

  __forceinline__ bool is_waiting(int slot) const { return waiting_[slot]; }
  __forceinline__ int place(int slot) const { return place_[slot]; }

 private:
  __forceinline__ bool wins(int slot) const { return row_of(slot) == winner_; }

  bool waiting_[kHeld];
  int place_[kHeld];
  int winner_;
};

/// Whether anything reads L after the elimination.
inline constexpr bool kKeepsLower = kWritesFactors || kColumns > 1;

template <int Count, int Held>
__forceinline__ void eliminate_column(Number (&rows)[Held][kRowLength], int k,
                                      const PivotSearch<Count>& search) {
  const auto top = [&](int column) {
    Number entries[Held];
#pragma unroll
    for (int slot = 0; slot < Held; ++slot) entries[slot] = rows[slot][column];
    return search.broadcast(entries);
  };
  const Divisor<Number> divisor(top(k));
  Number multipliers[Held];
#pragma unroll
  for (int slot = 0; slot < Held; ++slot) {
    multipliers[slot] = divisor.divide_if(search.is_waiting(slot), rows[slot][k]);
    if (kKeepsLower && search.is_waiting(slot)) rows[slot][k] = multipliers[slot];
  }
#pragma unroll
  for (int column = k + 1; column < kRowLength; ++column) {
    const Number entry = top(column);
#pragma unroll
    for (int slot = 0; slot < Held; ++slot) {
      rows[slot][column] = subtract_product(rows[slot][column], multipliers[slot], entry);
    }
  }
}

/// Factors `matrix` in place, from step `First` on. If the factors are written, `pivots` gets
/// LAPACK's. If right-hand sides follow, `sources[k]` gets the row that became row k.
template <int First = 0>
__forceinline__ void factor(Number* matrix, int* pivots, int* sources) {
  constexpr int kCount = kOrder - First;
  constexpr int kHeld = slots_for(kCount);
  // The last row needs no step.
  constexpr int kSteps = kHeld > 1 ? kCount - (kHeld - 1) * kLanes : kCount - 1;
  constexpr int kFirstColumn = kKeepsLower ? 0 : First / kChunkElements * kChunkElements;

  Number rows[kHeld][kRowLength];
  [[maybe_unused]] int origins[kHeld];
#pragma unroll
  for (int slot = 0; slot < kHeld; ++slot) {
    const int row = First + clamped_row_of(slot, kCount);
    read_chunks<kChunkElements>(rows[slot], matrix + row * kRowPitch, kFirstColumn);
    if constexpr (kColumns > 1) origins[slot] = First == 0 ? row : sources[row];
  }
  __syncwarp();

  PivotSearch<kCount> search;
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    Number entries[kHeld];
#pragma unroll
    for (int slot = 0; slot < kHeld; ++slot) entries[slot] = rows[slot][First + step];
    const int pivot = search.choose(entries, step);
    if (kWritesFactors && group_lane() == 0) pivots[First + step] = First + pivot + 1;
    eliminate_column(rows, First + step, search);
  }
  if (kWritesFactors && kHeld == 1 && group_lane() == 0) pivots[kOrder - 1] = kOrder;

  search.close_ranks(kSteps);
#pragma unroll
  for (int slot = 0; slot < kHeld; ++slot) {
    if (!has_row(slot, kCount)) continue;
    const int row = First + search.place(slot);
    write_chunks<kChunkElements>(matrix + row * kRowPitch, rows[slot], kFirstColumn);
    if constexpr (kColumns > 1) sources[row] = origins[slot];
  }
  __syncwarp();
  if constexpr (kHeld > 1) factor<First + kSteps>(matrix, pivots, sources);
}

}  // namespace numkiln::linalg
