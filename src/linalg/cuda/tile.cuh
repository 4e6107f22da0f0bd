#pragma once

// Load and store: a warp moves the operands of its systems between global and shared memory
// together, so that traffic is coalesced however its lanes then share out the elements.

#include "linalg/cuda/task.cuh"

namespace numkiln::linalg {

/// The systems of a warp. Those past the end of the batch load a copy of the last and store
/// nothing.
struct Share {
  int first;
  int count;
};

/// Pads `elements` to an odd number of chunks, so that lanes which read a chunk each, that far
/// apart, meet in no bank.
constexpr int conflict_free_pitch(int elements, int chunk_elements) {
  return ((elements + chunk_elements - 1) / chunk_elements | 1) * chunk_elements;
}

/// `Count` row-major matrices in shared memory.
template <class T, int Count, int Rows, int Columns, int RowPitch, int SystemPitch>
class alignas(kWidestChunk) Tile {
 public:
  __forceinline__ T* system(int index) { return values_ + index * SystemPitch; }

  /// Starts loading `columns` columns from `first_column` on; `await_copies` completes it.
  template <Layout Walk>
  __forceinline__ void load(const Systems& systems, const Operand& operand, Share share,
                            Int64 first_column = 0, int columns = Columns) {
    if (Walk == Layout::kPacked && share.count == Count) {
      for_each_chunk(operand, share, [](T* shared, const T* global) {
        copy_to_shared<kChunk * sizeof(T), kRun == kElements>(shared, global);
      });
    } else {
      for_each_element<Walk>(
          systems, operand, share, Count, first_column, columns,
          [](T* shared, const T* global) { copy_to_shared<sizeof(T)>(shared, global); });
    }
  }

  /// Asks the second cache for the matrices of a later warp, so that memory stays busy while the
  /// few warps that fit on a multiprocessor compute.
  static __forceinline__ void prefetch_ahead(const Systems& systems, Share share) {
#if __CUDA_ARCH__ >= 900
    constexpr int kBytes = kElements * sizeof(T);
    /// A few microseconds of the memory's work, and a small part of the cache.
    constexpr int kAhead = (8 << 20) / kBytes;
    if (!constants::kPrefetches || kMatrixLayout != Layout::kPacked || lane_index() != 0) return;
    if (systems.count - share.first < kAhead + Count) return;
    const Int64 offset = Int64{share.first + kAhead} * kBytes / kWidestChunk * kWidestChunk;
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(
                     static_cast<char*>(systems.a.data) + offset),
                 "r"(Count * kBytes / kWidestChunk * kWidestChunk));
#endif
  }

  /// With `LowerOnly`, which needs a layout that is not packed, nothing above the diagonal moves.
  template <Layout Walk, bool LowerOnly = false>
  __forceinline__ void store(const Systems& systems, const Operand& operand, Share share,
                             Int64 first_column = 0, int columns = Columns) {
    __syncwarp();
    if (kStoresInBulk && Walk == Layout::kPacked && share.count == Count) {
      store_in_bulk(static_cast<T*>(operand.data) + Int64{share.first} * kElements);
    } else if (Walk == Layout::kPacked && share.count == Count) {
      for_each_chunk(operand, share, [](const T* shared, T* global) {
        using Whole = Chunk<T, kChunk>;
        *reinterpret_cast<Whole*>(global) = *reinterpret_cast<const Whole*>(shared);
      });
    } else {
      for_each_element<Walk, LowerOnly>(systems, operand, share, share.count, first_column, columns,
                                        [](const T* shared, T* global) { *global = *shared; });
    }
    __syncwarp();
  }

 private:
  static constexpr int kElements = Rows * Columns;
  /// The longest stretch that has no padding in it.
  static constexpr int kRun =
      RowPitch != Columns ? Columns : (SystemPitch != kElements ? kElements : Count * kElements);
  static constexpr int kChunk = greatest_common_divisor(kRun, kWidestChunk / sizeof(T));
  /// Hopper's copy engine spares the path to shared memory, which bounds these kernels. It is slow
  /// on shorter runs.
  static constexpr bool kStoresInBulk =
      __CUDA_ARCH__ >= 900 && kRun * sizeof(T) >= 256 &&
      (kRun | (kRun == Columns ? RowPitch : 0) | SystemPitch) * sizeof(T) % kWidestChunk == 0;

  __forceinline__ void store_in_bulk(T* global) {
#if __CUDA_ARCH__ >= 900
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncwarp();
    if (lane_index() != 0) return;
    const auto shared = static_cast<unsigned>(__cvta_generic_to_shared(values_));
#pragma unroll
    for (int first = 0; first < Count * kElements; first += kRun) {
      const int place = first / kElements * SystemPitch + first % kElements / Columns * RowPitch;
      asm volatile(
          "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(global + first),
          "r"(shared + place * unsigned{sizeof(T)}), "r"(kRun * int{sizeof(T)})
          : "memory");
    }
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
#endif
  }

  template <class Move>
  __forceinline__ void for_each_chunk(const Operand& operand, Share share, Move move) {
    constexpr unsigned kTotal = Count * kElements;
    constexpr unsigned kSweep = kWarpSize * kChunk;
    const unsigned own = lane_index() * kChunk;
    T* const global = static_cast<T*>(operand.data) + Int64{share.first} * kElements + own;
#pragma unroll
    for (unsigned start = 0; start < kTotal; start += kSweep) {
      if (start + kSweep > kTotal && start + own >= kTotal) break;
      // The padding before element start + own, as a constant and a part that many sweeps share.
      constexpr int kRowGap = RowPitch - Columns;
      constexpr int kSystemGap = SystemPitch - Rows * RowPitch;
      const auto crossed = [&](unsigned size) {
        return start % size + kSweep <= size ? 0 : static_cast<int>((start % size + own) / size);
      };
      T* const shared = values_ + (static_cast<int>(own) + crossed(Columns) * kRowGap +
                                   crossed(kElements) * kSystemGap);
      move(shared +
               static_cast<int>(start + start / Columns * kRowGap + start / kElements * kSystemGap),
           global + start);
    }
  }

  template <Layout Walk, bool LowerOnly = false, class Move>
  __forceinline__ void for_each_element(const Systems& systems, const Operand& operand, Share share,
                                        int count, Int64 first_column, int columns, Move move) {
    const auto start = [&](int index) {
      return start_of<T>(systems, operand, share.first + min(index, share.count - 1));
    };
    // Where a system takes a load or a division to find, each lane finds one for all.
    T* const own_start = constants::kPlainBatch ? nullptr : start(lane_index());
    // A packed operand comes here only for the end of a batch.
    constexpr int kUnrolled = Walk == Layout::kPacked ? 1 : 8;
    // A lane takes the same one of `Span` elements in every system, and so finds it only once.
    const auto sweep = [&]<int Span>(unsigned first) {
      constexpr int kTogether = kWarpSize / Span;
      const int own = lane_index() / Span;
      const unsigned within = first + lane_index() % Span;
      const int row = Walk == Layout::kByColumns ? within % Rows : within / Columns;
      const int column = Walk == Layout::kByColumns ? within / Rows : within % Columns;
      const bool takes_part = own < kTogether && column < columns && !(LowerOnly && column > row);
      const Int64 offset =
          row * operand.row_stride + (first_column + column) * operand.column_stride;
#pragma unroll kUnrolled
      for (int earlier = 0; earlier < Count; earlier += kTogether) {
        const int index = earlier + own;
        T* const global = constants::kPlainBatch ? start(index)
                                                 : reinterpret_cast<T*>(from_lane<kWarpSize>(
                                                       reinterpret_cast<UInt64>(own_start), index));
        if (takes_part && index < count)
          move(system(index) + row * RowPitch + column, global + offset);
      }
    };
    constexpr int kRest = kElements % kWarpSize;
    constexpr int kSweepsTogether = (kUnrolled + Count - 1) / Count;
#pragma unroll kSweepsTogether
    for (int first = 0; first < kElements - kRest; first += kWarpSize) {
      sweep.template operator()<kWarpSize>(first);
    }
    if constexpr (kRest > 0) sweep.template operator()<kRest>(kElements - kRest);
  }

  T values_[Count * SystemPitch];
};

/// The `index`-th run of `size` systems. Its count is 0 or less past the end of the batch.
__forceinline__ Share share_of(const Systems& systems, int index, int size) {
  return {index * size, min(size, systems.count - index * size)};
}

}  // namespace numkiln::linalg
