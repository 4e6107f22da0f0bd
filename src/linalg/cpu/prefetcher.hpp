#pragma once

#include <cstdint>

namespace numkiln::linalg {

/// Requests the memory of later systems a few lines at a time, between pieces of arithmetic. The
/// hardware's prefetcher only runs while loads miss, so without this a core would take turns at
/// waiting and computing.
class Prefetcher {
 public:
  static constexpr std::int64_t kLine = 64;

  /// Lets requests go on up to `end`, skipping whatever lies before `begin`.
  void allow(std::uintptr_t begin, std::uintptr_t end) {
    next_ = next_ > begin ? next_ : begin;
    end_ = end;
  }

  void request(std::int64_t lines) {
    std::uintptr_t next = next_;
    const std::uintptr_t wanted = next + static_cast<std::uintptr_t>(lines * kLine);
    const std::uintptr_t stop = wanted < end_ ? wanted : end_;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the array
    for (; next < stop; next += kLine)
      __builtin_prefetch(reinterpret_cast<const void*>(next), 0, 2);
    next_ = next;
  }

 private:
  std::uintptr_t next_ = 0;
  std::uintptr_t end_ = 0;
};

}  // namespace numkiln::linalg
