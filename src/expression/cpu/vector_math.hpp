#pragma once

// The vector functions of glibc's libmvec. Unlike Highway's, they hold over their whole domains.

#include <cstdint>

#include "expression/math_functions.hpp"
#include "numkiln/dtype.hpp"

namespace numkiln::expression {

enum class VectorAbi : std::uint8_t { kAvx512, kAvx2, kNeon, kNone };

constexpr int vector_bytes(VectorAbi abi) {
  if (abi == VectorAbi::kAvx512) return 64;
  return abi == VectorAbi::kAvx2 ? 32 : 16;
}

/// The function from vectors to a vector, or null if this system's C library has none.
void* vector_form(MathFunction function, DType type, VectorAbi abi);

}  // namespace numkiln::expression
