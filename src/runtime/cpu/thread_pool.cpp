#include "runtime/cpu/thread_pool.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <thread>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/environment.hpp"
#include "core/interrupt.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/new_thread.hpp"

namespace numkiln::cpu {
namespace {

constexpr int kMaxThreads = 4096;

/// Waking a thread takes about this long, so one that may soon be needed watches for so long first.
constexpr std::chrono::microseconds kWatch{100};

/// False if `word` still holds `seen` after that time.
bool watch(const std::atomic<int>& word, int seen) {
  const auto deadline = std::chrono::steady_clock::now() + kWatch;
  for (int looks = 1; word == seen; ++looks) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    // The thread that is awaited may need this core.
    if (looks % 64 == 0) std::this_thread::yield();
  }
  return true;
}

/// std::atomic's own wait has no time limit. It may return early.
void sleep_briefly_while(std::atomic<int>& word, int seen) {
  const timespec limit{0, std::chrono::nanoseconds(Interrupter::kLongestSleep).count()};
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, seen, &limit);
}

void wake(std::atomic<int>& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1); }

/// The tasks of one call. It lives on the caller's stack.
struct Batch {
  FunctionRef<void(std::int64_t)> task;
  std::int64_t count;
  Interrupter* interrupter = Interrupter::current();
  std::atomic<std::int64_t> next{0};
  std::atomic_flag failed{};
  std::exception_ptr error{};

  void work() noexcept {
    const Interrupter::Scope scope(interrupter);
    try {
      for (std::int64_t index = next++; index < count; index = next++) {
        check_interrupt();
        task(index);
      }
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) error = std::current_exception();
    }
  }
};

/// Where a call offers its batch. There is no lock, which all helpers would want at one moment.
struct alignas(kCacheLine) Offer {
  /// A helper counts itself in before it looks, and the caller withdraws before it counts. So
  /// either the helper finds no batch, or the caller waits for it.
  void help(int helper) {
    if (batch == nullptr || helper >= helpers) return;
    ++inside;
    if (Batch* const found = batch) found->work();
    if (--inside == 0 && is_sleeping) wake(inside);
  }

  void withdraw() {
    batch = nullptr;
    for (int seen = inside; seen != 0; seen = inside) {
      if (watch(inside, seen)) continue;
      // Only the caller can find out for the helpers.
      is_interrupted();
      is_sleeping = true;
      sleep_briefly_while(inside, seen);
      is_sleeping = false;
    }
    is_taken = false;
  }

  std::atomic<bool> is_taken{false};
  std::atomic<Batch*> batch{nullptr};
  std::atomic<int> helpers{0};
  std::atomic<int> inside{0};
  std::atomic<bool> is_sleeping{false};
};

/// Never destroyed: its threads sleep until the process ends.
class Pool {
 public:
  void run(Batch& batch, int helpers) {
    auto* const offer =
        std::ranges::find_if(offers_, [](Offer& one) { return !one.is_taken.exchange(true); });
    // So many calls at once keep the cores busy without help.
    if (offer == offers_.end()) return batch.work();
    grow_to(helpers);
    offer->helpers = helpers;
    offer->batch = &batch;
    ++arrivals_;
    arrivals_.notify_all();
    batch.work();
    offer->withdraw();
  }

 private:
  void grow_to(int threads) noexcept {
    for (int helper = threads_; helper < threads; helper = threads_) {
      if (!threads_.compare_exchange_strong(helper, helper + 1)) continue;
      try {
        runtime::start_thread([this, helper] { serve(helper); }).detach();
      } catch (const std::exception&) {
        // Fewer threads will do, and a later call tries again.
        int counted = helper + 1;
        threads_.compare_exchange_strong(counted, helper);
        return;
      }
    }
  }

  [[noreturn]] void serve(int helper) {
    while (true) {
      const int seen = arrivals_;
      for (Offer& offer : offers_) offer.help(helper);
      if (!watch(arrivals_, seen)) arrivals_.wait(seen);
    }
  }

  std::array<Offer, 16> offers_;
  std::atomic<int> arrivals_{0};
  std::atomic<int> threads_{0};
};

// Atomics, not guarded statics: a fork may come while another thread holds a guard.
std::atomic<Pool*> current_pool{nullptr};
std::atomic<int> chosen_thread_count{0};
thread_local bool is_unaided = false;

// The child has none of the pool's threads, and its offers may be taken for good.
[[maybe_unused]] const int kForkHandler =
    pthread_atfork(nullptr, nullptr, [] { current_pool = nullptr; });

Pool& pool() {
  Pool* existing = current_pool;
  if (existing != nullptr) return *existing;
  auto fresh = std::make_unique<Pool>();
  return current_pool.compare_exchange_strong(existing, fresh.get()) ? *fresh.release() : *existing;
}

int default_thread_count() {
  const auto text = environment("NUMKILN_NUM_THREADS");
  if (!text) return core_count();
  const auto count = parse_integer<int>(*text);
  if (!count || *count < 1 || *count > kMaxThreads) {
    throw ArgumentError(concat("NUMKILN_NUM_THREADS must be a whole number from 1 to ", kMaxThreads,
                               ", but is '", *text, "'"));
  }
  return *count;
}

}  // namespace

int thread_count() {
  if (is_unaided) return 1;
  int count = chosen_thread_count;
  if (count == 0) chosen_thread_count = count = default_thread_count();
  return count;
}

void set_thread_count(int count) { chosen_thread_count = std::clamp(count, 0, kMaxThreads); }

void run_unaided(FunctionRef<void()> work) {
  const struct Restore {
    ~Restore() { is_unaided = before; }
    bool before;
  } restore{std::exchange(is_unaided, true)};
  work();
}

void run_tasks(std::int64_t count, FunctionRef<void(std::int64_t)> task) {
  Batch batch{task, count};
  const auto helpers = static_cast<int>(std::min<std::int64_t>(thread_count(), count) - 1);
  if (helpers > 0) {
    pool().run(batch, helpers);
  } else {
    batch.work();
  }
  if (batch.error) std::rethrow_exception(batch.error);
}

}  // namespace numkiln::cpu
