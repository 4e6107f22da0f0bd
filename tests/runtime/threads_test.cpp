#include <unistd.h>

#include <atomic>
#include <thread>

#include "runtime/cpu/parallel_for.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "support/arrays.hpp"

namespace numkiln::testing {
namespace {

class Threads : public ::testing::Test {
 protected:
  void SetUp() override { cpu::set_thread_count(4); }
  void TearDown() override { cpu::set_thread_count(0); }
};

TEST_F(Threads, RangesCoverEverythingOnceAndStartOnTheGrain) {
  for (const std::int64_t count : {0, 1, 16, 17, 1000, 4099}) {
    std::vector<std::atomic<int>> visits(static_cast<std::size_t>(count));
    cpu::parallel_for(count, 16, [&](std::int64_t begin, std::int64_t end) {
      EXPECT_EQ(begin % 16, 0);
      for (std::int64_t at = begin; at < end; ++at) ++visits[at];
    });
    EXPECT_TRUE(std::ranges::all_of(visits, [](const auto& times) { return times == 1; }));
  }
}

TEST_F(Threads, TasksRunSideBySide) {
  std::atomic<int> arrived{0};
  cpu::run_tasks(4, [&](std::int64_t) {
    ++arrived;
    for (int naps = 0; arrived < 4 && naps < 10'000; ++naps) usleep(1000);
    EXPECT_EQ(arrived, 4);
  });
}

TEST_F(Threads, AnExceptionReachesTheCaller) {
  const auto task = [](std::int64_t index) {
    if (index == 37) throw ArgumentError("task 37");
  };
  EXPECT_THAT([&] { cpu::run_tasks(100, task); }, fails_with<ArgumentError>("task 37"));
}

TEST_F(Threads, UnaidedWorkStaysOnItsThreadAndLeavesOthersTheirCount) {
  const auto work = [caller = gettid()] {
    cpu::run_unaided([] {});
    EXPECT_EQ(cpu::thread_count(), 1);
    cpu::run_tasks(20, [&](std::int64_t) {
      usleep(200);
      EXPECT_EQ(gettid(), caller);
    });
    std::thread([] { EXPECT_EQ(cpu::thread_count(), 4); }).join();
    throw ArgumentError("at the end");
  };
  EXPECT_THAT([&] { cpu::run_unaided(work); }, fails_with<ArgumentError>("at the end"));
  EXPECT_EQ(cpu::thread_count(), 4);
}

TEST_F(Threads, CallsMayNestDeeperThanThePoolHasRoomFor) {
  cpu::set_thread_count(3);
  std::atomic<int> leaves = 0;
  const auto descend = [&](const auto& self, int depth) -> void {
    cpu::run_tasks(2, [&](std::int64_t task) {
      if (task == 0 && depth > 0) return self(self, depth - 1);
      ++leaves;
    });
  };
  descend(descend, 40);
  EXPECT_EQ(leaves, 42);
}

}  // namespace
}  // namespace numkiln::testing
