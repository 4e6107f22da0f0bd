#pragma once

// The library's own threads. OpenMP and TBB can hang in a forked child; here the child drops the
// parent's pool and starts a new one.

#include <cstdint>

#include "core/function_ref.hpp"

namespace numkiln::cpu {

/// The threads that one call uses, the caller's included: NUMKILN_NUM_THREADS, else every core.
int thread_count();

/// Overrides the count for later calls, for tests and the benchmark. 0 restores the default.
void set_thread_count(int count);

/// Runs `work` with a count of 1 on this thread, for when the other threads have work of their own.
void run_unaided(FunctionRef<void()> work);

/// Runs `task(0)` to `task(count - 1)` on the pool and the calling thread, and waits for them.
/// Rethrows the first exception. Several threads may call at once.
void run_tasks(std::int64_t count, FunctionRef<void(std::int64_t)> task);

}  // namespace numkiln::cpu
