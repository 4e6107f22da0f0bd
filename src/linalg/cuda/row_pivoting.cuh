#pragma once

// A step of LU on rows that stay in the registers of their lanes. The winner of the step is
// broadcast by shuffles, and takes no further part.

#include "linalg/cuda/task.cuh"

namespace numkiln::linalg {

/// Chooses each step's pivot among the rows of a group of `Lanes`, and tracks the place that
/// LAPACK's exchanges would have given each. Lane l holds row l + s Lanes in slot s.
template <int Lanes, int Held>
class PivotSearch {
 public:
  /// Only the last slot may lack rows.
  __forceinline__ explicit PivotSearch(int count) {
#pragma unroll
    for (int slot = 0; slot < Held; ++slot) {
      const int row = slot * Lanes + threadIdx.x % Lanes;
      waiting_[slot] = slot + 1 < Held || row < count;
      tags_[slot] = tag_of(row);
    }
  }

  /// Gives place `step` to the waiting row with the largest of `entries`, and returns the place
  /// that the row came from.
  __forceinline__ int choose(const Number (&entries)[Held], int step) {
    Claim claims[Held];
    Claim own_best = claims[0] = claim_of(entries[0], 0);
#pragma unroll
    for (int slot = 1; slot < Held; ++slot) {
      claims[slot] = claim_of(entries[slot], slot);
      leads_[slot] = claims[slot].beats(own_best);
      own_best = {leads_[slot] ? claims[slot].lead : own_best.lead,
                  leads_[slot] ? claims[slot].rank : own_best.rank};
    }
    // Every lane prepares to win while the others are asked, which takes about as long.
    own_pivot_ = Pivot<Number>(own(entries), kNotesPivots);

    const unsigned best = elect(own_best);
    const unsigned best_tag = best & kTagBits;
#pragma unroll
    for (int slot = 0; slot < Held; ++slot) {
      const bool wins = claims[slot].rank == best;
      tags_[slot] = wins ? tag_of(step) : (tags_[slot] == tag_of(step) ? best_tag : tags_[slot]);
      waiting_[slot] = waiting_[slot] && !wins;
    }
    return kPlaces - static_cast<int>(best_tag);
  }

  __forceinline__ Pivot<Number> pivot() const { return own_pivot_.from_lane(winner_); }

  /// One element of the winning row, for every lane.
  __forceinline__ Number broadcast(const Number (&entries)[Held]) const {
    return from_lane<kWarpSize>(own(entries), winner_);
  }

  __forceinline__ bool is_waiting(int slot) const { return waiting_[slot]; }
  __forceinline__ int place(int slot) const { return kPlaces - static_cast<int>(tags_[slot]); }

 private:
  static_assert(Lanes * Held <= 128);
  static constexpr int kPlaces = Lanes * Held > 64 ? 128 : (Lanes* Held > 32 ? 64 : 32);
  static constexpr unsigned kTagBits = 2 * kPlaces - 1;
  static constexpr bool kHasLead = kWritesFactors || sizeof(SizeBits) > sizeof(unsigned);

  /// Above zero, and larger for an earlier place, which wins a tie.
  static constexpr unsigned tag_of(int place) { return kPlaces - place; }

  /// Where nobody sees the pivots, the tag takes the last bits of the size, which saves a round
  /// among the lanes. Sizes within kTagBits ulp then tie, though no number ties with zero.
  static __forceinline__ auto lead_of(SizeBits size) {
    if constexpr (kWritesFactors) {
      return size;
    } else {
      return static_cast<unsigned>(UInt64{size} >> 32);
    }
  }

  /// The largest lead wins, and of equal leads the largest rank, which ends in the row's tag.
  struct Claim {
    __forceinline__ bool beats(const Claim& other) const {
      return (lead > other.lead) | ((lead == other.lead) & (rank > other.rank));
    }

    decltype(lead_of(0)) lead;
    unsigned rank;
  };

  /// Zero for a row that is done.
  __forceinline__ Claim claim_of(Number entry, int slot) const {
    const SizeBits size = ordered_bits(magnitude(entry)) + (kWritesFactors ? 0 : kTagBits);
    const unsigned rest = kWritesFactors ? 0 : static_cast<unsigned>(size) & ~kTagBits;
    return {waiting_[slot] ? lead_of(size) : 0, waiting_[slot] ? rest | tags_[slot] : 0};
  }

  /// Returns the winner's rank.
  __forceinline__ unsigned elect(Claim own) {
    if constexpr (kWritesFactors) {
      // One round on the first bits of the size and the tag nearly always decides.
      const auto head = static_cast<unsigned>(own.lead >> (8 * sizeof(own.lead) - 32));
      const unsigned rough = (head & ~kTagBits) | own.rank;
      const unsigned best = group_max<Lanes>(rough);
      const unsigned rivals = __ballot_sync(kWholeWarp, (rough ^ best) <= kTagBits);
      winner_ = last_of_group<Lanes>(rivals);
      if (__builtin_expect(__popc(rivals) == kWarpSize / Lanes, 1)) return best & kTagBits;
    }
    const bool is_ahead = !kHasLead || own.lead == group_max<Lanes>(own.lead);
    const unsigned best = group_max<Lanes>(is_ahead ? own.rank : 0);
    winner_ = lane_where<Lanes>(own.rank == best);
    return best;
  }

  __forceinline__ Number own(const Number (&entries)[Held]) const {
    Number entry = entries[0];
#pragma unroll
    for (int slot = 1; slot < Held; ++slot) entry = select(leads_[slot], entries[slot], entry);
    return entry;
  }

  bool waiting_[Held];
  /// Whether a slot beats those before it.
  bool leads_[Held];
  unsigned tags_[Held];
  Pivot<Number> own_pivot_;
  int winner_;
};

/// Step `step` of a search, on column `k` of its rows. Returns the place that the pivot came from.
template <bool KeepsMultipliers, int Lanes, int Held, int Columns>
__forceinline__ int eliminate_column(Number (&rows)[Held][Columns], int k, int step,
                                     PivotSearch<Lanes, Held>& search) {
  Number entries[Held];
  const auto gather = [&](int column) {
#pragma unroll
    for (int slot = 0; slot < Held; ++slot) entries[slot] = rows[slot][column];
  };
  gather(k);
  const int origin = search.choose(entries, step);
  const Pivot<Number> pivot = search.pivot();
  Number multipliers[Held];
#pragma unroll
  for (int slot = 0; slot < Held; ++slot) {
    multipliers[slot] = pivot.multiplier(rows[slot][k], search.is_waiting(slot));
    if (KeepsMultipliers && search.is_waiting(slot)) rows[slot][k] = multipliers[slot];
  }
#pragma unroll
  for (int column = k + 1; column < Columns; ++column) {
    gather(column);
    const Number top = search.broadcast(entries);
#pragma unroll
    for (int slot = 0; slot < Held; ++slot) {
      rows[slot][column] = subtract_product(rows[slot][column], multipliers[slot], top);
    }
  }
  return origin;
}

}  // namespace numkiln::linalg
