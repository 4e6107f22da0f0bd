#pragma once

// Ends a call from outside, as Ctrl-C does in Python. Unlike a progress callback, this does not
// make a short call wait for the GPU: long loops only look at a flag.

#include <atomic>
#include <chrono>
#include <thread>

#include "core/arithmetic.hpp"

namespace numkiln {

/// Watches over one call.
class Interrupter {
 public:
  /// How long a thread that waits may sleep before it looks again.
  static constexpr std::chrono::milliseconds kLongestSleep{50};

  /// Only this thread asks `is_wanted`, and only once the call has lasted a while.
  explicit Interrupter(bool (*is_wanted)()) : is_wanted_(is_wanted) {}

  /// Asks, if that is due.
  bool look();
  [[nodiscard]] bool has_interrupted() const {
    return has_interrupted_.load(std::memory_order_relaxed);
  }

  /// Of the call that this thread works for, or null.
  static Interrupter* current();

  /// Makes this thread work for a call. Threads that help take over that of their caller.
  class Scope {
   public:
    explicit Scope(Interrupter* interrupter);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Interrupter* outer_;
  };

 private:
  bool (*is_wanted_)();
  std::thread::id owner_ = std::this_thread::get_id();
  std::chrono::nanoseconds due_{0};
  std::atomic<bool> has_interrupted_{false};
};

/// Whether this thread's call is to end.
bool is_interrupted();

/// Throws CancelledError if so. Work that can last calls it at least every tenth of a second.
void check_interrupt();

/// The same now and then, for a loop whose steps take nanoseconds, or microseconds where each
/// touches a fresh page.
inline void check_interrupt_at(std::int64_t step) {
  if (step % (1 << 11) == 0) check_interrupt();
}

/// A disk reads or writes this much in that time.
constexpr std::int64_t kFileBytesBetweenChecks = 16 * kMiB;

}  // namespace numkiln
