#include "runtime/aside.hpp"

#include <pthread.h>

#include <atomic>
#include <exception>
#include <future>
#include <thread>

#include "core/interrupt.hpp"
#include "runtime/new_thread.hpp"

namespace numkiln::runtime {
namespace {

std::atomic<int> running{0};

// The child has none of those threads.
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] { running = 0; });

}  // namespace

void await_abandoned_work_at_exit() {
  // `exit` destroys its own thread's variables before any global one.
  thread_local const struct Waiter {
    ~Waiter() {
      while (running > 0) std::this_thread::sleep_for(Interrupter::kLongestSleep);
    }
  } kWaiter;
}

void run_aside(std::function<void()> work) {
  if (Interrupter::current() == nullptr) return work();
  auto task = std::make_shared<std::packaged_task<void()>>(std::move(work));
  std::future<void> done = task->get_future();
  ++running;
  try {
    start_thread([task]() mutable {
      (*task)();
      task = nullptr;
      --running;
    }).detach();
  } catch (const std::exception&) {
    --running;
    (*task)();
  }
  while (done.wait_for(Interrupter::kLongestSleep) != std::future_status::ready) {
    check_interrupt();
  }
  done.get();
}

}  // namespace numkiln::runtime
