#pragma once

#include "core/dtypes.hpp"

namespace numkiln::linalg {

// Operation counts as LAPACK Working Note 41 has them, where a complex multiplication is 6 flops
// and a complex addition 2.

inline double flops_of(DType dtype, double multiplications, double additions) {
  return is_complex(dtype) ? 6 * multiplications + 2 * additions : multiplications + additions;
}

inline double factor_flops(DType dtype, std::int64_t order) {
  const auto n = static_cast<double>(order);
  return flops_of(dtype, n * n * n / 3 + 2 * n / 3, n * n * n / 3 - n * n / 2 + n / 6);
}

inline double substitute_flops(DType dtype, std::int64_t order, std::int64_t right_hand_sides) {
  const auto n = static_cast<double>(order);
  return static_cast<double>(right_hand_sides) * flops_of(dtype, n * n, n * n - n);
}

}  // namespace numkiln::linalg
