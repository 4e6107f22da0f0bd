#include "core/host_memory.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <span>

#include "core/arithmetic.hpp"

namespace numkiln {
namespace {

TEST(HostMemory, BlocksThatAreUsedAgainAreApartAndKeepWhatIsWritten) {
  for (const std::int64_t bytes : {200 * kKiB, 5 * kMiB, 70 * kMiB}) {
    const auto bytes_of = [&](const detail::Buffer& buffer) {
      return std::span(static_cast<char*>(buffer.address()), static_cast<std::size_t>(bytes));
    };
    for (char round = 1; round <= 3; ++round) {
      const auto first = allocate_host(bytes);
      const auto second = allocate_host(bytes);
      std::ranges::fill(bytes_of(*first), round);
      std::ranges::fill(bytes_of(*second), 0);
      EXPECT_EQ(std::ranges::count(bytes_of(*first), round), bytes);
    }
  }
}

}  // namespace
}  // namespace numkiln
