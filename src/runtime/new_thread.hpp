#pragma once

#include <functional>
#include <thread>

namespace numkiln::runtime {

/// In a library that was loaded at run time, glibc allocates a thread's variables at their first
/// use, and ends the process if that fails. This thread has them before `work` starts, or the call
/// throws.
std::jthread start_thread(std::function<void()> work);

}  // namespace numkiln::runtime
