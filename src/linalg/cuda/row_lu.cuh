#pragma once

// Factor and substitute for a group of kLanes lanes that shares one matrix by rows: lane l holds
// rows l, l + kLanes and so on in registers.
//
// Rows are never exchanged. The lane whose row wins step k writes it to row k of the matrix in
// shared memory, from where the others read it. That one write is the broadcast, the exchange and
// the store of the result; afterwards the row's registers only compute values that nobody reads.

#include "linalg/cuda/task.cuh"
#include "linalg/cuda/tile.cuh"

namespace numkiln::linalg {

inline constexpr int kOrder = constants::kOrder;
inline constexpr int kLanes = constants::kLanes;
inline constexpr int kRowsPerLane = (kOrder + kLanes - 1) / kLanes;
/// A right-hand side that rides along is the last element of each row.
inline constexpr int kRowLength = kOrder + (kRides ? 1 : 0);
inline constexpr int kChunkElements = kWidestChunk / sizeof(Number);
inline constexpr int kRowPitch = conflict_free_pitch(kRowLength, kChunkElements);

using Rows = Number[kRowsPerLane][kRowLength];

__forceinline__ int group_lane() { return threadIdx.x % kLanes; }
/// May be past the last row.
__forceinline__ int row_of(int slot) { return slot * kLanes + group_lane(); }
__forceinline__ bool has_row(int slot) {
  return (slot + 1) * kLanes <= kOrder || row_of(slot) < kOrder;
}
/// A slot without a row repeats the last one.
__forceinline__ int clamped_row_of(int slot) { return has_row(slot) ? row_of(slot) : kOrder - 1; }

__forceinline__ void read_rows(Rows& rows, const Number* matrix, int length) {
#pragma unroll
  for (int slot = 0; slot < kRowsPerLane; ++slot) {
    read_chunks<kChunkElements>(rows[slot], matrix + clamped_row_of(slot) * kRowPitch, 0, length);
  }
}

/// Chooses each step's row: the largest that has not won yet.
class PivotSearch {
 public:
  __forceinline__ PivotSearch() {
#pragma unroll
    for (int slot = 0; slot < kRowsPerLane; ++slot) {
      waiting_[slot] = has_row(slot);
      position_[slot] = row_of(slot);
    }
  }

  /// Returns whether the pivot of step `k` is zero.
  __forceinline__ bool choose(const Rows& rows, int k) {
    using Key = decltype(ordered_bits(RealOf<Number>{}));
    // The top bit lifts even a zero above the rows that are done.
    constexpr Key kWaiting = Key{1} << (8 * sizeof(Key) - 1);
    Key keys[kRowsPerLane];
    Key own_best = 0;
#pragma unroll
    for (int slot = 0; slot < kRowsPerLane; ++slot) {
      keys[slot] = waiting_[slot] ? ordered_bits(magnitude(rows[slot][k])) | kWaiting : 0;
      own_best = max(own_best, keys[slot]);
    }
    const Key best = group_max<kLanes>(own_best);
#pragma unroll
    for (int slot = 0; slot < kRowsPerLane; ++slot) wins_[slot] = keys[slot] == best;
    if constexpr (kWritesFactors) {
      break_tie_by_position(k);
    } else {
      break_tie_by_lane(own_best == best);
    }
#pragma unroll
    for (int slot = 0; slot < kRowsPerLane; ++slot) waiting_[slot] = waiting_[slot] && !wins_[slot];
    return best == kWaiting;
  }

  __forceinline__ bool wins(int slot) const { return wins_[slot]; }
  /// Where LAPACK would have had the winner before this step. Only if the factors are written.
  __forceinline__ int pivot() const { return pivot_; }

 private:
  __forceinline__ void break_tie_by_lane(bool ties) {
    const unsigned earlier_lanes = (1U << group_lane()) - 1;
    bool open = (group_ballot<kLanes>(ties) & earlier_lanes) == 0;
#pragma unroll
    for (int slot = 0; slot < kRowsPerLane; ++slot) {
      wins_[slot] = wins_[slot] && open;
      open = open && !wins_[slot];
    }
  }

  /// As LAPACK does, which needs the order that the rows would be in.
  __forceinline__ void break_tie_by_position(int k) {
    unsigned earliest = 0;
#pragma unroll
    for (int slot = 0; slot < kRowsPerLane; ++slot) {
      if (wins_[slot]) earliest = max(earliest, static_cast<unsigned>(kOrder - position_[slot]));
    }
    pivot_ = kOrder - static_cast<int>(group_max<kLanes>(earliest));
#pragma unroll
    for (int slot = 0; slot < kRowsPerLane; ++slot) {
      wins_[slot] = wins_[slot] && position_[slot] == pivot_;
      if (position_[slot] == k) position_[slot] = pivot_;
    }
  }

  bool waiting_[kRowsPerLane];
  bool wins_[kRowsPerLane];
  int position_[kRowsPerLane];
  int pivot_;
};

/// Factors `rows` into `matrix` and returns the info. If the factors are written, `pivots` gets
/// LAPACK's. If right-hand sides follow, `sources[k]` gets the row that became row k.
__forceinline__ int factor(Rows& rows, Number* matrix, int* pivots, int* sources) {
  constexpr bool kKeepsLower = kWritesFactors || kColumns > 1;
  PivotSearch search;
  int info = 0;
#pragma unroll
  for (int k = 0; k < kOrder; ++k) {
    if (search.choose(rows, k) && info == 0) info = k + 1;
    Number* const shared_row = matrix + k * kRowPitch;
#pragma unroll
    for (int slot = 0; slot < kRowsPerLane; ++slot) {
      if (!search.wins(slot)) continue;
      write_chunks<kChunkElements>(shared_row, rows[slot], kKeepsLower ? 0 : k);
      if constexpr (kWritesFactors) pivots[k] = search.pivot() + 1;
      if constexpr (kColumns > 1) sources[k] = row_of(slot);
    }
    __syncwarp();
    if (k + 1 == kOrder) break;

    Number top[kRowLength];
    read_chunks<kChunkElements>(top, shared_row, k);
    const Divisor<Number> divisor(top[k]);
#pragma unroll
    for (int slot = 0; slot < kRowsPerLane; ++slot) rows[slot][k] = divisor.divide(rows[slot][k]);
#pragma unroll
    for (int j = k + 1; j < kRowLength; ++j) {
#pragma unroll
      for (int slot = 0; slot < kRowsPerLane; ++slot) {
        rows[slot][j] = subtract_product(rows[slot][j], rows[slot][k], top[j]);
      }
    }
  }
  return info;
}

/// The info of given factors. Also fills `sources`, as `factor` would have.
__forceinline__ int check_factors(const Number* matrix, const int* pivots, int* sources) {
  constexpr unsigned kWorst = kOrder + 1;
  unsigned fault = 0;
#pragma unroll
  for (int slot = 0; slot < kRowsPerLane; ++slot) {
    const int row = clamped_row_of(slot);
    if (magnitude(matrix[row * kRowPitch + row]) == 0) fault = max(fault, kWorst - 1 - row);
    if (!is_possible_pivot(pivots[row], row, kOrder)) fault = kWorst;
    // Undoing the exchanges, last first, leads from a row to where it came from.
    int source = row + 1;
#pragma unroll
    for (int k = kOrder; k >= 1; --k) {
      source = source == k ? pivots[k - 1] : (source == pivots[k - 1] ? k : source);
    }
    if (has_row(slot)) sources[row] = min(max(source, 1), kOrder) - 1;
  }
  fault = group_max<kLanes>(fault);
  return fault == 0 ? 0 : (fault == kWorst ? kBadPivots : static_cast<int>(kWorst - fault));
}

/// Solves with one triangle of the factors, which `rows` holds in their final order.
template <bool Lower, bool UnitDiagonal, int Columns>
__forceinline__ void substitute(const Rows& rows, const Divisor<Number> (&diagonal)[kRowsPerLane],
                                Number (&y)[kRowsPerLane][Columns]) {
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
      for (int slot = 0; slot < kRowsPerLane; ++slot) {
        const bool same_slot = slot == k / kLanes;
        const bool follows = Lower ? (same_slot ? group_lane() > k % kLanes : slot > k / kLanes)
                                   : (same_slot ? group_lane() < k % kLanes : slot < k / kLanes);
        if (follows) y[slot][column] = subtract_product(y[slot][column], rows[slot][k], known);
      }
    }
  }
#pragma unroll
  for (int slot = 0; slot < kRowsPerLane; ++slot) {
#pragma unroll
    for (int column = 0; column < Columns; ++column) y[slot][column] = finished(slot, column);
  }
}

}  // namespace numkiln::linalg
