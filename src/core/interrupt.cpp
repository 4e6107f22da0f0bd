#include "core/interrupt.hpp"

#include <ctime>
#include <exception>
#include <utility>

#include "numkiln/error.hpp"

namespace numkiln {
namespace {

/// Asking may mean waiting for Python's lock.
constexpr std::chrono::milliseconds kBetweenQuestions{100};

thread_local Interrupter* current_interrupter = nullptr;

/// It only reads memory, where the usual clock may enter the kernel.
std::chrono::nanoseconds coarse_time() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

bool Interrupter::look() {
  if (has_interrupted() || std::this_thread::get_id() != owner_) return has_interrupted();
  const std::chrono::nanoseconds now = coarse_time();
  if (now < due_) return false;
  const bool is_first_look = std::exchange(due_, now + kBetweenQuestions).count() == 0;
  if (!is_first_look && is_wanted_()) has_interrupted_ = true;
  return has_interrupted();
}

Interrupter* Interrupter::current() { return current_interrupter; }

Interrupter::Scope::Scope(Interrupter* interrupter)
    : outer_(std::exchange(current_interrupter, interrupter)) {}

Interrupter::Scope::~Scope() { current_interrupter = outer_; }

bool is_interrupted() { return current_interrupter != nullptr && current_interrupter->look(); }

void check_interrupt() {
  // What cleans up after an exception must not throw another.
  if (is_interrupted() && std::uncaught_exceptions() == 0) throw CancelledError("interrupted");
}

}  // namespace numkiln
