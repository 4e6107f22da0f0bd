#include "runtime/new_thread.hpp"

#include <atomic>
#include <cstdlib>
#include <exception>
#include <memory>
#include <new>

#include "core/arithmetic.hpp"
#include "core/interrupt.hpp"

namespace numkiln::runtime {
namespace {

// NOLINTNEXTLINE(performance-enum-size): the kernel can wait only on a whole word
enum class Start : int { kPending, kDone, kFailed };

/// Without `volatile`, the compiler would drop all of this.
bool claim_thread_variables() noexcept {
  constexpr std::size_t kAmpleRoom = 64 * kKiB;
  void* volatile room = std::malloc(kAmpleRoom);
  if (room == nullptr) return false;
  std::free(room);
  // One variable brings all of its library: ours, and the standard one, whose `throw` needs them.
  [[maybe_unused]] const Interrupter* volatile ours = Interrupter::current();
  [[maybe_unused]] volatile int standard = std::uncaught_exceptions();
  return true;
}

}  // namespace

std::jthread start_thread(std::function<void()> work) {
  const auto start = std::make_shared<std::atomic<Start>>(Start::kPending);
  std::jthread thread([start, work = std::move(work)] {
    const bool is_ready = claim_thread_variables();
    *start = is_ready ? Start::kDone : Start::kFailed;
    start->notify_one();
    if (is_ready) work();
  });
  // Meanwhile the caller must not take the room that the thread has found.
  start->wait(Start::kPending);
  if (*start == Start::kFailed) throw std::bad_alloc();
  return thread;
}

}  // namespace numkiln::runtime
