#include "runtime/cpu/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "core/environment.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/cpu/processor.hpp"

namespace numkiln::cpu {
namespace {

constexpr int kMaxThreads = 4096;

/// Waking a thread takes about this long, so one that may soon be needed watches for so long first.
constexpr std::chrono::microseconds kWatch{100};

/// Returns with the lock held, when `ready` holds. `hint` is asked without the lock.
template <class Hint, class Ready>
void watch_then_sleep(std::unique_lock<std::mutex>& lock, std::condition_variable& signal,
                      const Hint& hint, const Ready& ready) {
  const auto deadline = std::chrono::steady_clock::now() + kWatch;
  while (std::chrono::steady_clock::now() < deadline) {
    if (hint() && lock.try_lock()) {
      if (ready()) return;
      lock.unlock();
    }
    std::this_thread::yield();
  }
  lock.lock();
  signal.wait(lock, ready);
}

/// The tasks of one call. It lives on the caller's stack.
struct Batch {
  FunctionRef<void(std::int64_t)> task;
  std::int64_t count;
  std::atomic<std::int64_t> next{0};
  std::atomic_flag failed{};
  std::exception_ptr error{};
  // Changed under the pool's mutex.
  int helpers_wanted = 0;
  std::atomic<int> helpers_busy{0};

  void work() noexcept {
    try {
      for (std::int64_t index = next++; index < count; index = next++) task(index);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) error = std::current_exception();
    }
  }
};

/// Never destroyed: its threads sleep until the process ends.
class Pool {
 public:
  void run(Batch& batch, int helpers) {
    std::unique_lock lock(mutex_);
    grow_to(helpers);
    batch.helpers_wanted = helpers;
    open_.push_back(&batch);
    has_open_ = true;
    lock.unlock();
    work_arrived_.notify_all();

    batch.work();

    lock.lock();
    std::erase(open_, &batch);
    has_open_ = !open_.empty();
    const auto all_left = [&] { return batch.helpers_busy == 0; };
    if (all_left()) return;
    lock.unlock();
    watch_then_sleep(lock, helper_left_, all_left, all_left);
  }

 private:
  void grow_to(int threads) {
    try {
      for (; threads_ < threads; ++threads_) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
    }
  }

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_, std::defer_lock);
    while (true) {
      watch_then_sleep(
          lock, work_arrived_, [&] { return has_open_.load(); }, [&] { return !open_.empty(); });
      Batch& batch = *open_.front();
      if (--batch.helpers_wanted == 0) open_.erase(open_.begin());
      has_open_ = !open_.empty();
      ++batch.helpers_busy;
      lock.unlock();
      batch.work();
      lock.lock();
      if (--batch.helpers_busy == 0) helper_left_.notify_all();
      lock.unlock();
    }
  }

  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable helper_left_;
  std::vector<Batch*> open_;
  std::atomic<bool> has_open_{false};
  int threads_ = 0;
};

// Atomics, not guarded statics: a fork may come while another thread holds a guard.
std::atomic<Pool*> current_pool{nullptr};
std::atomic<int> chosen_thread_count{0};

// The child has none of the pool's threads, and its mutex may be locked for good.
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
  int count = chosen_thread_count;
  if (count == 0) chosen_thread_count = count = default_thread_count();
  return count;
}

void set_thread_count(int count) { chosen_thread_count = std::clamp(count, 0, kMaxThreads); }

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
