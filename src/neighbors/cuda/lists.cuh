#pragma once

// The nearest points that a warp has met for its query. Each kind of list takes one entry from each
// lane at a time, and tells the worst entry that could still matter.

#include "neighbors/cuda/entries.cuh"

namespace numkiln::neighbors {

inline constexpr auto kList = static_cast<ListKind>(constants::kList);

using Candidate = Entry<Bits>;

__forceinline__ Bits limit_of(const Request& request, Int64 query) {
  return device::ordered_bits(request.limit_of<T>(query));
}

/// `at_rank` is asked only for ranks below `found`.
template <class AtRank>
__forceinline__ void write_results(const Request& request, const Assignment& assignment,
                                   Int64 found, const AtRank& at_rank) {
  const Int64 base = request.global_indices ? assignment.first_point : 0;
#pragma unroll 1
  for (Int64 rank = lane_index(); rank < assignment.results; rank += kWarpSize) {
    const Candidate entry = rank < found ? at_rank(rank) : Candidate::never();
    const T key = entry.index < kNobody ? from_bits(entry.key) : infinity();
    static_cast<T*>(request.distances)[assignment.first_result + rank] =
        request.finish == Finish::kRoot   ? sqrt(key)
        : request.finish == Finish::kHalf ? key / 2
                                          : key;
    request.indices[assignment.first_result + rank] =
        entry.index < kNobody ? base + entry.index : -1;
  }
}

template <ListKind Kind>
class ListIn;

template <>
class ListIn<ListKind::kRegisters> : public LaneList<Bits> {
 public:
  __forceinline__ ListIn(const Answering& answering, Int64 query, int wanted)
      : LaneList(wanted, limit_of(answering.request, query)) {}

  __forceinline__ void tighten() {}

  __forceinline__ void deliver(const Request& request, const Assignment& assignment, Int64) const {
    write_results(request, assignment, assignment.wanted, [&](Int64) { return own(); });
  }
};

template <>
class ListIn<ListKind::kCountOnly> {
 public:
  __forceinline__ ListIn(const Answering& answering, Int64 query, int wanted)
      : worst_{kNobody, limit_of(answering.request, query)}, wanted_(wanted) {}

  __forceinline__ Candidate worst() const { return worst_; }
  __forceinline__ void tighten() {}

  __forceinline__ void offer(Candidate entry) {
    count_ += min(__popc(__ballot_sync(kWholeWarp, entry < worst_)), wanted_ - count_);
    if (count_ == wanted_) worst_ = {0, 0};
  }

  __forceinline__ void deliver(const Request& request, const Assignment&, Int64 query) const {
    if (lane_index() != 0) return;
    request.counts[query] = count_;
    if (count_ > __ldcg(request.longest)) {
      atomicMax(reinterpret_cast<device::Int64*>(request.longest), device::Int64{count_});
    }
  }

 private:
  Candidate worst_;
  int wanted_;
  int count_ = 0;
};

extern __shared__ Candidate shared_lists[];

/// Appends, and now and then sorts and cuts back.
template <ListKind Kind>
class ListIn {
 public:
  __forceinline__ ListIn(const Answering& answering, Int64 query, int wanted)
      : entries_(Kind == ListKind::kShared
                     ? shared_lists + threadIdx.x / kWarpSize * answering.list_capacity
                     : static_cast<Candidate*>(answering.lists) +
                           warp_number() * answering.list_capacity),
        worst_{kNobody, limit_of(answering.request, query)},
        wanted_(wanted),
        due_(wanted),
        full_(answering.list_capacity - kWarpSize + 1) {
    __syncwarp();
  }

  __forceinline__ Candidate worst() const { return worst_; }

  __forceinline__ void offer(Candidate entry) {
    const unsigned takers = __ballot_sync(kWholeWarp, entry < worst_);
    if (entry < worst_) entries_[count_ + __popc(takers & ((1U << lane_index()) - 1))] = entry;
    count_ += __popc(takers);
    if (count_ >= due_) settle();
  }

  /// Brings the worst up to date.
  __forceinline__ void tighten() {
    if (count_ >= wanted_) settle();
  }

  __forceinline__ void settle() {
    if (count_ == settled_) return;
    sort(entries_, count_);
    settled_ = count_ = min(count_, wanted_);
    if (count_ < wanted_) return;
    worst_ = entries_[count_ - 1];
    due_ = full_;
  }

  __forceinline__ void deliver(const Request& request, const Assignment& assignment, Int64) {
    settle();
    write_results(request, assignment, count_, [&](Int64 rank) { return entries_[rank]; });
  }

 private:
  using Count = device::Element<'i', Kind == ListKind::kShared ? 4 : 8>;

  /// A bitonic network whose steps all point one way, so that it needs no padding.
  static __noinline__ void sort(Candidate* entries, Count count) {
    __syncwarp();
    for (Count size = 2; size / 2 < count; size *= 2) {
      for (Count step = size / 2; step > 0; step /= 2) {
        const Count mask = step == size / 2 ? size - 1 : step;
        for (Count pair = lane_index();; pair += kWarpSize) {
          const Count low = 2 * pair - (pair & (step - 1));
          if (low >= count) break;
          if ((low ^ mask) >= count) continue;
          const Candidate first = entries[low];
          const Candidate second = entries[low ^ mask];
          if (second < first) {
            entries[low] = second;
            entries[low ^ mask] = first;
          }
        }
        __syncwarp();
      }
    }
  }

  Candidate* entries_;
  Candidate worst_;
  Count wanted_;
  Count count_ = 0;
  /// The count after the last `settle`, and that at which the next is due.
  Count settled_ = 0;
  Count due_;
  Count full_;
};

using List = ListIn<kList>;

/// Calls `answer(run, query)` for each query of this warp.
template <class Answer>
__forceinline__ void for_each_query(const Answering& answering, const Answer& answer) {
  const Request& request = answering.request;
  Int64 query = request.first + warp_number() * answering.queries_per_warp;
  const Int64 end = min(query + answering.queries_per_warp, request.end);
  for (Int64 run = request.runs.range_of_row(query); query < end; ++query) {
    if (query == request.runs.start(run + 1)) ++run;
    answer(run, query);
  }
}

}  // namespace numkiln::neighbors
