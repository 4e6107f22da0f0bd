#pragma once

// A team of threads that shares a column-major matrix: some lanes of a warp, or a whole block. A
// crew of neighbouring lanes works on one column at a time, 16 bytes to a lane.

#include "linalg/cuda/walk.cuh"
#include "linalg/cuda/workspaces.hpp"

namespace numkiln::linalg {

inline constexpr int kMembers = constants::kMembers;
inline constexpr int kCrewLanes = constants::kCrewLanes;
inline constexpr int kCrews = kMembers / kCrewLanes;
/// The members that can exchange by shuffles. Each such group makes the team's choices for itself.
inline constexpr int kGroupLanes = kMembers < kWarpSize ? kMembers : kWarpSize;
/// Small shapes are compiled in; else these are 0.
inline constexpr int kFixedRows = constants::kRows;
inline constexpr int kFixedOrder = constants::kOrder;
inline constexpr bool kInSharedMemory = constants::kInSharedMemory;
/// The shared memory for the end of a workspace that does not fit there whole, or 0.
inline constexpr int kRoomForEnd = constants::kRoomForEnd;
/// Whether each lane factors a column in its registers.
inline constexpr bool kHoldsColumns = constants::kHoldsColumns;
/// Whether the first block of right-hand sides goes through the factorisation with the matrix.
inline constexpr bool kRides = kFactors && (kHoldsColumns ? kColumns == 1 : kColumns > 0);
/// If not, no reflector is kept after its step, and each column stays where it was loaded.
inline constexpr bool kSortsColumns = !kHoldsColumns || kWritesFactors || !kRides;

__forceinline__ int member_index() { return threadIdx.x % kMembers; }

__forceinline__ bool leads_crew() { return member_index() % kCrewLanes == 0; }

__forceinline__ void await_team() { kMembers > kWarpSize ? __syncthreads() : __syncwarp(); }

template <class Visit>
__forceinline__ void for_each_index(int end, Visit visit) {
  for (int first = 0; first < end; first += kMembers) {
    if (first + member_index() < end) visit(first + member_index());
  }
}

/// Which of its warp's columns a crew takes. Shared memory serves eight lanes at a time, and their
/// crews meet in no bank if their columns are kCrewLanes apart.
__forceinline__ int column_in_warp() {
  constexpr int kServed = 8;
  const int crew = member_index() % kWarpSize / kCrewLanes;
  if (kCrewLanes >= kServed || kCrews < kServed) return crew;
  constexpr int kTogether = (kServed + kCrewLanes - 1) / kCrewLanes;
  return crew / kServed * kServed + crew % kTogether * kCrewLanes + crew % kServed / kTogether;
}

/// Calls `visit(column, is_there)` in each crew. The crews of a warp make the same number of calls,
/// since a shuffle needs them all.
template <class Visit>
__forceinline__ void for_each_column(int begin, int end, Visit visit) {
  const int crews_before_warp = member_index() / kWarpSize * (kWarpSize / kCrewLanes);
  for (int first = begin + crews_before_warp; first < end; first += kCrews) {
    const int column = first + column_in_warp();
    visit(column, column < end);
  }
}

/// Calls `visit(chunk)` for the lane's share of the chunks from `begin` up to `end`.
template <class Visit>
__forceinline__ void for_each_chunk(int begin, int end, Visit visit) {
  for (int chunk = begin + member_index() % kCrewLanes; chunk < end; chunk += kCrewLanes) {
    visit(chunk);
  }
}

/// The crew's total of what `add(chunk, sum)` adds. Long sums have two levels, and so round less.
template <class T, class Add>
__forceinline__ T sum_chunks(bool is_there, int begin, int end, Add add) {
  constexpr int kStretch = 32 * kCrewLanes;
  T total{};
  if constexpr (kFixedRows > 0) {
    if (is_there) for_each_chunk(begin, end, [&](int chunk) { add(chunk, total); });
  } else {
    for (int first = begin; is_there && first < end; first += kStretch) {
      T sum{};
      for_each_chunk(first, min(first + kStretch, end), [&](int chunk) { add(chunk, sum); });
      total = plus(total, sum);
    }
  }
  return group_sum<kCrewLanes>(total);
}

/// The parts of a TeamWorkspace.
class Workspace {
 public:
  static __forceinline__ TeamWorkspace layout_for(const Systems& systems) {
    return {kFixedRows > 0 ? kFixedRows : systems.rows,
            kFixedRows > 0 ? kFixedOrder : systems.order, kColumns, sizeof(Number)};
  }

  /// The first `spilled` columns are at `scratch`, and all the rest at `memory`.
  __forceinline__ Workspace(const TeamWorkspace& layout, char* memory, int spilled = 0,
                            char* scratch = nullptr)
      : layout_(layout), memory_(memory), spilled_(spilled), scratch_(scratch) {}

  __forceinline__ int rows() const { return static_cast<int>(layout_.rows); }
  __forceinline__ int order() const { return static_cast<int>(layout_.order); }
  /// Of a column. The last is filled up with zeros.
  __forceinline__ int chunks() const { return (rows() + kChunkElements - 1) / kChunkElements; }
  __forceinline__ int padded_rows() const { return chunks() * kChunkElements; }

  /// The right-hand sides follow the matrix.
  __forceinline__ Number* column(int index) const {
    if (kRoomForEnd > 0 && index < spilled_) {
      return reinterpret_cast<Number*>(scratch_) + index * layout_.pitch();
    }
    return reinterpret_cast<Number*>(memory_) + (index - spilled_) * layout_.pitch();
  }
  __forceinline__ const Number* column_of_r(int k) const {
    return column(kSortsColumns ? k : sources()[k]);
  }
  __forceinline__ WideChunk* chunks_of(int index) const {
    return reinterpret_cast<WideChunk*>(column(index));
  }
  /// The column that holds the current reflector, with zeros above its head.
  __forceinline__ int reflector() const { return order() + kColumns; }

  /// One for each reflector, and then the scale.
  __forceinline__ Number* weights() const { return at<Number>(layout_.weights_offset()); }
  __forceinline__ Real* squared_norms() const { return at<Real>(layout_.norms_offset()); }
  __forceinline__ Real power() const { return real_part(weights()[order()]); }
  /// One for each right-hand side.
  __forceinline__ Real* moderations() const { return squared_norms() + order(); }
  /// The column that became each column.
  __forceinline__ int* sources() const { return at<int>(layout_.sources_offset()); }

 private:
  template <class T>
  __forceinline__ T* at(Int64 offset) const {
    return reinterpret_cast<T*>(memory_ + (offset - spilled_ * layout_.column_bytes()));
  }

  TeamWorkspace layout_;
  char* memory_;
  int spilled_;
  char* scratch_;
};

}  // namespace numkiln::linalg
