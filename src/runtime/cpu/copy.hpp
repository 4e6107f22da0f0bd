#pragma once

#include "numkiln/array.hpp"

namespace numkiln::cpu {

/// runtime::Context::copy for host arrays, on all threads.
void copy(const Array& from, const Array& to);

}  // namespace numkiln::cpu
