#pragma once

#include <cstdint>

#include "core/function_ref.hpp"

namespace numkiln::cpu {

using RangeBody = FunctionRef<void(std::int64_t begin, std::int64_t end)>;

/// Covers 0 up to `count` with ranges that start at multiples of `grain`, the least work that is
/// worth a thread. The body runs with IEEE's default arithmetic, even if the program has turned on
/// flush-to-zero or another rounding.
void parallel_for(std::int64_t count, std::int64_t grain, RangeBody body);

/// Runs `work` on this thread, with the same arithmetic.
void with_default_arithmetic(FunctionRef<void()> work);

}  // namespace numkiln::cpu
