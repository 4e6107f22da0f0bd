#pragma once

// For each query, the least key in each group of points, by direct differences.
//
// A lane holds one or two queries, and their keys with a whole leaf in registers. The leaf is
// staged in shared memory, from where one load gives every lane four points. Warps work alone.

#include "neighbors/cuda/keys.cuh"
#include "neighbors/cuda/pack.cuh"
#include "neighbors/cuda/tile_work.cuh"

namespace numkiln::neighbors {

inline constexpr int kTileQueries = constants::kTileQueries;
inline constexpr int kQueriesInLane = kTileQueries / kWarpSize;
inline constexpr int kAxesAtOnce = kDimension < kStagedAxes ? kDimension : kStagedAxes;
/// Spreads the axes over the banks, and keeps the alignment of wide loads.
inline constexpr int kStagedRow = kLeaf + 16 / sizeof(T);

/// The query of the block with this rank among those that are to be done, or -1.
__forceinline__ Int64 query_of_rank(const ScanStep& step, const TileWork<kTileQueries>& work,
                                    int rank) {
  const Int64 first = step.answering.request.first;
  Int64 found = -1;
#pragma unroll
  for (int done = 0; done < 1 << kQueryBlockShift; done += kWarpSize) {
    const Int64 query = work.first_query + done + lane_index();
    const unsigned open = __ballot_sync(
        kWholeWarp, query >= first && query < work.end_query &&
                        (step.deferred == nullptr || step.deferred[query - first] != 0));
    if (rank >= 0 && rank < __popc(open))
      found = work.first_query + done + __fns(open, 0, rank + 1);
    rank -= __popc(open);
  }
  return found;
}

/// Some axes of the `count` points from `rows` on. An absent point is NaN.
__forceinline__ void stage(const T* rows, int count, int first_axis,
                           T (&staged)[kAxesAtOnce][kStagedRow]) {
  T values[kAxesAtOnce];
#pragma unroll
  for (int turn = 0; turn < kAxesAtOnce; ++turn) {
    const int point = (turn * kWarpSize + lane_index()) / kAxesAtOnce;
    const int axis = first_axis + (turn * kWarpSize + lane_index()) % kAxesAtOnce;
    values[turn] = point < count && axis < kDimension ? __ldg(rows + point * kDimension + axis)
                                                      : not_a_number<T>();
  }
  __syncwarp();
#pragma unroll
  for (int turn = 0; turn < kAxesAtOnce; ++turn) {
    const int at = turn * kWarpSize + lane_index();
    staged[at % kAxesAtOnce][at / kAxesAtOnce] = values[turn];
  }
  __syncwarp();
}

/// Lowers `least` to the keys of a leaf. A NaN changes nothing.
__forceinline__ void measure_leaf(const Request& request, const T* rows, int count,
                                  const T* const (&queries)[kQueriesInLane],
                                  T (&least)[kQueriesInLane]) {
  __shared__ alignas(16) T all_staged[kWarpsInSmallBlock][kAxesAtOnce][kStagedRow];
  auto& staged = all_staged[threadIdx.x / kWarpSize];
  T keys[kQueriesInLane][kLeaf] = {};
#pragma unroll 1
  for (int first = 0; first < kDimension; first += kAxesAtOnce) {
    stage(rows, count, first, staged);
    constexpr int kUnrolledPacks = 4 / kPack;
#pragma unroll kUnrolledPacks
    for (int done = 0; done < min(kAxesAtOnce, kDimension - first); done += kPack) {
      Pack packs[kQueriesInLane];
#pragma unroll
      for (int q = 0; q < kQueriesInLane; ++q) packs[q] = load_pack(queries[q] + first + done);
#pragma unroll
      for (int at = 0; at < kPack; ++at) {
        const T face = face_of(request, first + done + at);
#pragma unroll
        for (int point = 0; point < kLeaf; ++point) {
#pragma unroll
          for (int q = 0; q < kQueriesInLane; ++q) {
            keys[q][point] =
                add_axis(keys[q][point], packs[q].coordinates[at], staged[done + at][point], face);
          }
        }
      }
    }
  }
#pragma unroll
  for (int q = 0; q < kQueriesInLane; ++q) {
#pragma unroll
    for (const T key : keys[q]) least[q] = fmin(least[q], key);
  }
}

}  // namespace numkiln::neighbors

extern "C" __global__ void __launch_bounds__(numkiln::neighbors::kSmallBlock)
    least_keys(const __grid_constant__ numkiln::neighbors::ScanStep step) {
  using namespace numkiln::neighbors;
  const Request& request = step.answering.request;
  const TileWork<kTileQueries> work(step, true);
  if (work.is_empty()) return;

  Int64 numbers[kQueriesInLane];
  const T* queries[kQueriesInLane];
#pragma unroll
  for (int q = 0; q < kQueriesInLane; ++q) {
    numbers[q] = query_of_rank(step, work, work.offset + q * kWarpSize + lane_index());
    queries[q] =
        static_cast<const T*>(request.queries) + max(numbers[q], work.first_query) * kDimension;
  }
  if (from_lane(numbers[0], 0) < 0) return;

  const T* const cloud =
      static_cast<const T*>(step.rows) + work.assignment.first_point * kDimension;
  for (unsigned group = work.first_group; group < work.end_group; ++group) {
    T least[kQueriesInLane];
#pragma unroll
    for (T& key : least) key = infinity();
    const unsigned end =
        min((group + 1) << step.group_shift, static_cast<unsigned>(work.assignment.points));
    for (unsigned first = group << step.group_shift; first < end; first += kLeaf) {
      measure_leaf(request, cloud + Int64{first} * kDimension, end - first, queries, least);
    }
#pragma unroll
    for (int q = 0; q < kQueriesInLane; ++q) {
      if (numbers[q] < 0) continue;
      static_cast<T*>(step.minima)[(numbers[q] - request.first) * step.row_length + group] =
          least[q];
    }
  }
}
