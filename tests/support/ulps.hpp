#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/dtypes.hpp"

namespace numkiln::testing {

/// How far `actual` is from `exact`, in units of the last place of a real `dtype` there. It is
/// infinite if just one of them is NaN.
inline double ulps(long double actual, long double exact, DType dtype) {
  if (std::isnan(actual) || std::isnan(exact)) {
    return std::isnan(actual) && std::isnan(exact) ? 0 : std::numeric_limits<double>::infinity();
  }
  return visit_inexact(dtype, [&]<class T>(T) {
    using Limits = std::numeric_limits<RealOf<T>>;
    // All that overflows counts as the first power of two that does.
    const long double beyond = std::ldexp(1.0L, Limits::max_exponent);
    const long double target = std::clamp(exact, -beyond, beyond);
    const int exponent =
        std::clamp(std::ilogb(target), Limits::min_exponent - 1, Limits::max_exponent - 1);
    return static_cast<double>(std::ldexp(std::abs(std::clamp(actual, -beyond, beyond) - target),
                                          Limits::digits - 1 - exponent));
  });
}

}  // namespace numkiln::testing
