#pragma once

// The functions that come from a maths library. C, CUDA and OpenCL give them the same names.

#include <cstdint>
#include <string_view>

namespace numkiln::expression {

enum class MathFunction : std::uint8_t {
  kAcos,
  kAcosh,
  kAsin,
  kAsinh,
  kAtan,
  kAtanh,
  kCbrt,
  kCos,
  kCosh,
  kErf,
  kErfc,
  kExp,
  kExp2,
  kExpm1,
  kLgamma,
  kLog,
  kLog10,
  kLog1p,
  kLog2,
  kSin,
  kSinh,
  kTan,
  kTanh,
  kTgamma,
  // Of two arguments.
  kAtan2,
  kHypot,
  kPow,
};

inline constexpr int kMathFunctionCount = static_cast<int>(MathFunction::kPow) + 1;

constexpr bool takes_two(MathFunction function) { return function >= MathFunction::kAtan2; }

std::string_view name_in_c(MathFunction function);

/// The function for one number at a time. One of a single argument ignores the second.
using ScalarFunction = double (*)(double, double);
ScalarFunction scalar_form(MathFunction function);

}  // namespace numkiln::expression
