#pragma once

#include "core/arithmetic.hpp"
#include "numkiln/array.hpp"

namespace numkiln::cpu {

/// Less is not worth a thread.
constexpr std::int64_t kCopyGrainBytes = 256 * kKiB;

/// runtime::Context::copy for host arrays, on all threads.
void copy(const Array& from, const Array& to);

}  // namespace numkiln::cpu
