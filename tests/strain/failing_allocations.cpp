#include "strain/failing_allocations.hpp"

#include <atomic>
#include <cstddef>

namespace {

constinit std::atomic<bool> is_counting{false};
constinit std::atomic<std::int64_t> successes_left{0};

}  // namespace

#if defined(__GLIBC__) && !defined(NUMKILN_IS_SANITIZED)
constexpr bool kReplacesMalloc = true;

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void* __libc_malloc(std::size_t bytes);

extern "C" __attribute__((visibility("default"))) void* malloc(std::size_t size) noexcept {
  constexpr std::size_t kSmall = 256;
  if (is_counting.load(std::memory_order_relaxed)) {
    const std::int64_t left = successes_left--;
    if (left == 0 || (left < 0 && size > kSmall)) return nullptr;
  }
  return __libc_malloc(size);
}
#else
constexpr bool kReplacesMalloc = false;
#endif

namespace numkiln::testing {

FailingAllocations::FailingAllocations(std::int64_t successes) {
  successes_left = successes;
  is_counting = successes >= 0;
}

FailingAllocations::~FailingAllocations() { is_counting = false; }

bool FailingAllocations::are_possible() { return kReplacesMalloc; }

}  // namespace numkiln::testing
