#pragma once

#include <cstdint>

namespace numkiln::testing {

/// While it lives, malloc succeeds so many times more, on any thread. It then fails once, and after
/// that for all but the small blocks that an exception and its message need. A negative count
/// changes nothing.
class FailingAllocations {
 public:
  explicit FailingAllocations(std::int64_t successes);
  FailingAllocations(const FailingAllocations&) = delete;
  FailingAllocations& operator=(const FailingAllocations&) = delete;
  ~FailingAllocations();

  static bool are_possible();
};

}  // namespace numkiln::testing
