#pragma once

// Householder's QR with column pivoting, for a team whose lanes hold a column each in registers.
// Columns never change lanes: the winner of a step shows its column in shared memory, and takes no
// further part. Each step moves the rows up by one register, so its loop can stay rolled.

#include "linalg/cuda/reflector.cuh"
#include "linalg/cuda/team.cuh"

namespace numkiln::linalg {

/// With kSortsColumns, its result is that of `factor_by_householder`. A single right-hand side
/// rides along, in the lane of the first winner.
template <int Rows, int Order>
class HeldColumns {
 public:
  __forceinline__ HeldColumns(const Workspace& work, Real least_share)
      : work_(work), least_(least_share), home_(work.column(min(member_index(), Order - 1))) {}

  __forceinline__ void factor() {
    read_chunks<kChunkElements>(own_, home_);
    const Real power = normalizer(largest_magnitude<kMembers>(own_));
    if (member_index() == 0) work_.weights()[Order] = Number{power};
    scale_all(own_, power);
    run_from<0>();
    kSortsColumns ? sort_columns() : __syncwarp();
  }

 private:
  /// Steps that share their code, and so work on the same number of rows.
  static constexpr int kPhase = Order > 8 ? 4 : 1;

  __forceinline__ bool is_waiting() const { return place_ < 0; }

  template <int First>
  __forceinline__ void run_from() {
    constexpr int kEnd = First + kPhase < Order ? First + kPhase : Order;
#pragma unroll 1
    for (int k = First; k < kEnd; ++k) step<Rows - First>(k);
    if constexpr (kEnd < Order) run_from<kEnd>();
  }

  /// The first `Length` registers hold the rows from `k` on, and then zeros.
  template <int Length>
  __forceinline__ void step(int k) {
    // Above the 0 of a column that is done.
    const SizeBits size = is_waiting() ? ordered_bits(fabs(squared_norm(own_, 0, Length))) + 1 : 0;
    const SizeBits longest = group_max<kMembers>(size);
    const int winner = lane_where<kMembers>(size == longest) % kMembers;
    const bool is_first = Length == Rows && k == 0;
    if (is_first) least_ *= size_from(longest - 1);
    const Reflector reflector(from_lane<kMembers>(own_[0], winner), size_from(longest - 1), least_);

    __syncwarp();
    if (member_index() == winner) retire<Length>(k, is_first, reflector.weight);
    __syncwarp();
    finish_reflector<Length>(k, reflector, work_.column(winner));
    __syncwarp();

    reflect_column(own_, 0, Length, reflector.weight, [&](Number(&u)[Rows]) {
      // Reading a long reflector twice is cheaper than the registers for it.
      if (Length * sizeof(Number) > 128) __syncwarp();
      read_chunks<kChunkElements>(u, work_.column(work_.reflector()));
    });
    if (is_waiting() || (kRides && place_ == 0)) home_[k] = own_[0];
#pragma unroll
    for (int i = 0; i < Length; ++i) own_[i] = i + 1 < Length ? own_[i + 1] : Number{};
  }

  template <int Length>
  __forceinline__ void retire(int k, bool is_first, Number weight) {
    Number shown[Length];
#pragma unroll
    for (int i = 0; i < Length; ++i) shown[i] = own_[i];
    write_chunks<kChunkElements>(work_.column(work_.reflector()), shown);
    work_.weights()[k] = weight;
    work_.sources()[k] = member_index();
    place_ = k;
    if (kRides && is_first) {
      home_ = work_.column(Order);
      read_chunks<kChunkElements>(own_, home_);
    }
  }

  template <int Length>
  __forceinline__ void finish_reflector(int k, const Reflector& reflector, Number* column) const {
    Number* const u = work_.column(work_.reflector());
    for_each_index(Length, [&](int i) {
      const Number below = u[i] = reflector.divisor.divide(u[i]);
      if (i == 0 || (kSortsColumns && k + i < Rows)) {
        column[k + i] = select(i == 0, reflector.diagonal, below);
      }
    });
  }

  /// Moves each column to the place that it won.
  __forceinline__ void sort_columns() const {
    Number entries[Rows];
    __syncwarp();
    read_chunks<kChunkElements>(entries, work_.column(min(member_index(), Order - 1)));
    __syncwarp();
    if (member_index() < Order) write_chunks<kChunkElements>(work_.column(place_), entries);
    __syncwarp();
  }

  const Workspace& work_;
  /// Until the first step, its share of the largest squared norm.
  Real least_;
  /// Where the rows of `own_` go as they are finished.
  Number* home_;
  Number own_[Rows];
  /// The step that the column won. A lane without a column counts as done.
  int place_ = member_index() < Order ? -1 : Order;
};

}  // namespace numkiln::linalg
