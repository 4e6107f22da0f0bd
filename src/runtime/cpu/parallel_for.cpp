#include "runtime/cpu/parallel_for.hpp"

#include <algorithm>

#if defined(__x86_64__)
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

#include "core/arithmetic.hpp"
#include "runtime/cpu/thread_pool.hpp"

namespace numkiln::cpu {
namespace {

/// More ranges than threads even out cores that are shared or slow.
constexpr std::int64_t kRangesPerThread = 8;
/// A call can be interrupted between ranges. A grain takes some tens of microseconds, or ten times
/// that if it writes to fresh pages.
constexpr std::int64_t kMostGrainsOfRange = 256;

/// Sets the default floating-point environment, and puts the thread's own back afterwards.
class DefaultArithmetic {
 public:
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
#if defined(__x86_64__)
  // fesetenv would also load the x87 state, which costs as much as a small solve.
  DefaultArithmetic() : saved_(_mm_getcsr()) { _mm_setcsr(_MM_MASK_MASK); }
  ~DefaultArithmetic() { _mm_setcsr(saved_); }

 private:
  unsigned saved_;
#else
  DefaultArithmetic() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultArithmetic() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

}  // namespace

void with_default_arithmetic(FunctionRef<void()> work) {
  const DefaultArithmetic arithmetic;
  work();
}

void parallel_for(std::int64_t count, std::int64_t grain, RangeBody body) {
  if (count == 0) return;
  const std::int64_t threads = thread_count();
  const std::int64_t ranges = threads == 1 ? 1 : threads * kRangesPerThread;
  const std::int64_t length =
      std::min(ceil_div(ceil_div(count, ranges), grain), kMostGrainsOfRange) * grain;
  run_tasks(ceil_div(count, length), [&](std::int64_t range) {
    const DefaultArithmetic arithmetic;
    body(range * length, std::min((range + 1) * length, count));
  });
}

}  // namespace numkiln::cpu
