#pragma once

#include <algorithm>
#include <cstdint>

#include "core/arithmetic.hpp"

namespace numkiln::cpu {

/// The values are those of `__builtin_prefetch`.
enum class CacheLevel : unsigned char { kSecond = 2, kFirst = 3 };

/// The address is an integer, because it may lie past an array: a prefetch never faults.
template <CacheLevel Level = CacheLevel::kSecond>
[[gnu::always_inline]] inline void prefetch_line(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, static_cast<int>(Level));
}

/// Requests the memory of the next items at an even pace, from the inner loops of the work on
/// these. The hardware's prefetcher runs only while loads miss, and a burst of requests stalls the
/// core, so without this it would take turns at waiting and computing.
class Prefetcher {
 public:
  Prefetcher() = default;
  /// Spreads `bytes` from `first` over `ticks`.
  Prefetcher(const void* first, std::int64_t bytes, std::int64_t ticks)
      : first_(reinterpret_cast<std::uintptr_t>(first)),
        next_(first_),
        step_(std::min(static_cast<std::uintptr_t>(bytes / ticks + 1), kLongestStep)) {}

  /// Spreads `bytes` from `first` over as many ticks as there were since the last call.
  void aim(const void* first, std::int64_t bytes) {
    const std::uintptr_t ticks = (next_ - first_) / step_;
    if (ticks > 0) step_ = std::min(static_cast<std::uintptr_t>(bytes) / ticks + 1, kLongestStep);
    next_ = first_ = reinterpret_cast<std::uintptr_t>(first);
  }

  template <int Times = 1>
  [[gnu::always_inline]] void tick() {
    for (int time = 0; time < Times; ++time, next_ += step_) prefetch_line(next_);
  }

 private:
  static constexpr std::uintptr_t kLongestStep = kCacheLine;

  std::uintptr_t first_ = 0;
  std::uintptr_t next_ = 0;
  std::uintptr_t step_ = 1;
};

/// The same for the rows of a matrix or a triangle, a line at each tick.
class RowPrefetcher {
 public:
  /// A place in the first row, and the bytes to that in the next.
  struct Edge {
    std::uintptr_t address;
    std::int64_t step;
  };

  RowPrefetcher() = default;
  RowPrefetcher(Edge first, Edge last, int rows)
      : first_(first), last_(last), next_(first.address & kLineMask), rows_(rows) {}

  template <int Times = 1>
  [[gnu::always_inline]] void tick() {
    for (int time = 0; time < Times && rows_ > 0; ++time) {
      prefetch_line(next_);
      next_ += kCacheLine;
      if (next_ <= last_.address) continue;
      first_.address += first_.step;
      last_.address += last_.step;
      next_ = first_.address & kLineMask;
      --rows_;
    }
  }

 private:
  static constexpr std::uintptr_t kLineMask = ~std::uintptr_t{kCacheLine - 1};

  Edge first_{};
  Edge last_{};
  std::uintptr_t next_ = 0;
  int rows_ = 0;
};

}  // namespace numkiln::cpu
