#pragma once

// A panel of LU with more rows than one warp can hold. A thread holds a row in registers. In each
// step every warp shows its best row in shared memory, so one barrier serves both to choose the
// pivot and to broadcast its row.

#include "linalg/cuda/block_matrix.cuh"

namespace numkiln::linalg {

/// Whether a panel can have more rows than the block has threads.
inline constexpr bool kHasMoreRows = constants::kHasMoreRows;

/// A thread keeps its first row of a panel in registers. This visits its others, in memory.
template <class Visit>
__forceinline__ void for_each_further_row(int first, int rows, Visit visit) {
  if constexpr (kHasMoreRows) for_each_index(first + kThreads, rows, visit);
}

/// What the warps show each other in a step.
struct alignas(kWidestChunk) Nominations {
  Strip rows[kWarps];
  /// The row that the winner displaces.
  Strip top;
  Candidate candidates[kWarps];
};

/// Steps take turns, so that a fast warp does not overwrite what a slow one still reads.
__shared__ Nominations nominations[2];

/// The rows from `first` up to `end` of the columns from `first` on. Places count from there.
template <class M>
class TallPanel {
 public:
  __forceinline__ TallPanel(M a, int first, int end) : a_(a), first_(first), end_(end) {
    if (has_row()) a.read(own_, first + thread_index(), first);
  }

  /// Does `steps` steps, and notes their pivots and moves.
  __forceinline__ void factor(int steps, int* pivots, PanelMoves<kPanel>& moves) {
    const bool is_busy = first_ + warp_index() * kWarpSize < end_;
    int places[kPanel];
#pragma unroll
    for (int k = 0; k < kPanel; ++k) {
      places[k] = k;
      if (k >= steps) continue;
      if (is_busy) nominate(k, nominations[k % 2]);
      __syncthreads();
      if (is_busy) places[k] = eliminate(k, nominations[k % 2]);
      if (thread_index() == 0) pivots[first_ + k] = first_ + places[k] + 1;
    }
    if (has_row()) a_.write(own_, first_ + thread_index(), first_);
    if (thread_index() < kPanel) note_moves(places, moves);
  }

 private:
  __forceinline__ bool has_row() const { return first_ + thread_index() < end_; }

  __forceinline__ void nominate(int k, Nominations& shown) const {
    // Above the 0 of a row that is done.
    const auto size_of = [](Number entry) { return ordered_bits(magnitude(entry)) + 1; };
    Candidate own{has_row() && thread_index() >= k ? size_of(own_[k]) : 0, thread_index()};
    for_each_further_row(first_, end_, [&](int row) {
      const SizeBits size = size_of(a_(row, first_ + k));
      if (size > own.size) own = {size, row - first_};
    });
    const int warp = thread_index() / kWarpSize;
    if (best_of<kWarpSize>(own).place == own.place) {
      shown.candidates[warp] = own;
      if (kHasMoreRows && own.place >= kThreads) {
        Strip row;
        a_.read(row, first_ + own.place, first_);
        write_chunks<kChunkElements>(shown.rows[warp], row);
      } else {
        write_chunks<kChunkElements>(shown.rows[warp], own_);
      }
    }
    if (thread_index() == k) write_chunks<kChunkElements>(shown.top, own_);
  }

  /// Returns the place that the pivot came from.
  __forceinline__ int eliminate(int k, const Nominations& shown) {
    const int last_warp = min(kWarps - 1, (end_ - first_ - 1) / kWarpSize);
    const Candidate nominee = shown.candidates[min(lane_index(), last_warp)];
    const int place = kWarps == 1 ? nominee.place : best_of<kWarpSize>(nominee).place;
    Strip winner;
    read_chunks<kChunkElements>(winner, shown.rows[place % kThreads / kWarpSize]);
    const Pivot<Number> pivot(winner[k], true);
    const auto reduce = [&](Strip& row) {
      row[k] = pivot.multiplier(row[k]);
#pragma unroll
      for (int j = k + 1; j < kPanel; ++j) row[j] = subtract_product(row[j], row[k], winner[j]);
    };

    if (thread_index() == place) read_chunks<kChunkElements>(own_, shown.top);
    if (thread_index() > k) reduce(own_);
#pragma unroll
    for (int j = 0; j < kPanel; ++j) own_[j] = select(thread_index() == k, winner[j], own_[j]);
    for_each_further_row(first_, end_, [&](int index) {
      Strip row;
      a_.read(row, index, first_);
      if (index == first_ + place) read_chunks<kChunkElements>(row, shown.top);
      reduce(row);
      a_.write(row, index, first_);
    });
    return place;
  }

  static __forceinline__ void note_moves(const int (&places)[kPanel], PanelMoves<kPanel>& moves) {
    int from = thread_index();
    int to = thread_index();
#pragma unroll
    for (int k = 0; k < kPanel; ++k) {
      from = exchanged(from, kPanel - 1 - k, places[kPanel - 1 - k]);
      to = exchanged(to, k, places[k]);
    }
    moves.from[thread_index()] = from;
    moves.to[thread_index()] = to;
  }

  M a_;
  int first_;
  int end_;
  Strip own_{};
};

}  // namespace numkiln::linalg
