// Every operation from many threads, in forked children, and with too little memory.

#include <sys/wait.h>
#include <unistd.h>

#include <latch>
#include <thread>

#include "core/arithmetic.hpp"
#include "runtime/context.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "strain/failing_allocations.hpp"
#include "strain/jobs.hpp"
#include "support/arrays.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

#if defined(NUMKILN_IS_SANITIZED) || defined(NUMKILN_IS_EMULATED)
constexpr bool kHasOwnProcess = false;
#else
constexpr bool kHasOwnProcess = true;
#endif

class Strain : public ::testing::Test {
 protected:
  void SetUp() override { cpu::set_thread_count(4); }
  void TearDown() override { cpu::set_thread_count(0); }
};

/// Whether `work` returns true in a forked child.
bool holds_in_child(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    [&]() noexcept { _exit(work() ? 0 : 1); }();
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/// The threads also meet in whatever a first call sets up.
void expect_the_same_from_many_threads(Device device) {
  constexpr int kCallers = 8;
  const std::vector<Job> jobs = every_job(device);
  std::vector<std::vector<Array>> found(kCallers, std::vector<Array>(2 * jobs.size()));
  std::latch start(kCallers);
  {
    std::vector<std::jthread> callers(kCallers);
    for (int caller = 0; caller < kCallers; ++caller) {
      callers[caller] = std::jthread([&, caller] {
        start.arrive_and_wait();
        for (std::size_t step = 0; step < 2 * jobs.size(); ++step) {
          const std::size_t at = (step + caller / 2) % (2 * jobs.size());
          found[caller][at] = jobs[at % jobs.size()].run();
        }
      });
    }
  }
  const std::vector<Array> expected = results_of(jobs);
  for (const std::vector<Array>& results : found) {
    for (std::size_t at = 0; at < results.size(); ++at) {
      EXPECT_TRUE(identical(results[at], expected[at % jobs.size()]))
          << jobs[at % jobs.size()].name;
    }
  }
}

/// Counts a failure for want of memory, which comes after `allocations` unless that is negative.
bool is_right_or_refused(const Job& job, const Array& expected, int& refusals,
                         std::int64_t allocations = -1) {
  try {
    const Array found = [&] {
      const FailingAllocations failing(allocations);
      return job.run();
    }();
    return identical(found, expected);
  } catch (const OutOfMemoryError&) {
    ++refusals;
  } catch (const std::bad_alloc&) {
    ++refusals;
  }
  return true;
}

TEST_F(Strain, ManyThreadsCallAtOnce) { expect_the_same_from_many_threads(Device::cpu()); }

TEST_F(Strain, AThousandForksWhileAnotherThreadComputes) {
  if (!kHasOwnProcess) GTEST_SKIP() << "a sanitizer or an emulator can hang in a forked child";
  const std::vector<Job> jobs = every_job(Device::cpu());
  const std::vector<Array> expected = results_of(jobs);
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) results_of(jobs);
  });
  for (std::size_t round = 0; round < 1000; ++round) {
    const std::size_t at = round % jobs.size();
    ASSERT_TRUE(holds_in_child([&] { return identical(jobs[at].run(), expected[at]); }))
        << jobs[at].name;
  }
}

TEST_F(Strain, HostMemoryRunsOutAtAnyPoint) {
  if (!FailingAllocations::are_possible()) GTEST_SKIP() << "the sanitizer has its own allocator";
  for (const Job& job : every_job(Device::cpu())) {
    const Array expected = job.run();
    int refusals = 0;
    for (std::int64_t allocations = 0, tries = 0; tries < refusals + 5;
         ++tries, allocations += 1 + allocations / 50) {
      ASSERT_TRUE(is_right_or_refused(job, expected, refusals, allocations)) << job.name;
    }
    EXPECT_GT(refusals, 0) << job.name;
    EXPECT_TRUE(identical(job.run(), expected)) << job.name;
  }
}

using GpuStrain = OnGpu;

TEST_F(GpuStrain, ManyThreadsCallAtOnce) { expect_the_same_from_many_threads(Device::cuda()); }

TEST_F(GpuStrain, TheCardRunsFullAndEmptiesAgain) {
  const std::vector<Job> jobs = every_job(Device::cuda());
  const std::vector<Array> expected = results_of(jobs);
  const auto context = runtime::open_context(Device::cuda(), nullptr);
  std::vector<Array> hoard;
  for (std::int64_t bytes = 1024 * kMiB; bytes >= 4 * kKiB;) {
    try {
      hoard.push_back(context->allocate(DType::kUInt8, {bytes}));
    } catch (const OutOfMemoryError&) {
      bytes /= 4;
    }
  }
  int refusals = 0;
  for (int round = 0; round < 12 && !hoard.empty(); ++round, hoard.pop_back()) {
    for (std::size_t at = 0; at < jobs.size(); ++at) {
      EXPECT_TRUE(is_right_or_refused(jobs[at], expected[at], refusals)) << jobs[at].name;
    }
  }
  EXPECT_GT(refusals, 0);
  hoard.clear();
  for (std::size_t at = 0; at < jobs.size(); ++at) {
    EXPECT_TRUE(identical(jobs[at].run(), expected[at])) << jobs[at].name;
  }
}

}  // namespace
}  // namespace numkiln::testing
