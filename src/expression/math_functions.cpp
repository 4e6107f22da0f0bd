#include "expression/math_functions.hpp"

#include <array>
#include <cmath>

namespace numkiln::expression {
namespace {

struct Entry {
  std::string_view name;
  ScalarFunction scalar;
};

#define NUMKILN_OF_ONE(name)                             \
  Entry {                                                \
    #name, [](double x, double) { return std::name(x); } \
  }
#define NUMKILN_OF_TWO(name)                                  \
  Entry {                                                     \
    #name, [](double x, double y) { return std::name(x, y); } \
  }
// In double precision, glibc's may be more than 4 ulp off.
#define NUMKILN_WIDENED(name)                                             \
  Entry {                                                                 \
    #name, [](double x, double) {                                         \
      return static_cast<double>(std::name(static_cast<long double>(x))); \
    }                                                                     \
  }

/// std::lgamma writes the sign to a global variable.
double log_gamma(double x, double /*unused*/) {
  int sign = 0;
  return static_cast<double>(lgammal_r(x, &sign));
}

// In the order of the enumeration.
constexpr std::array<Entry, kMathFunctionCount> kEntries{
    NUMKILN_OF_ONE(acos),  NUMKILN_OF_ONE(acosh), NUMKILN_OF_ONE(asin),
    NUMKILN_OF_ONE(asinh), NUMKILN_OF_ONE(atan),  NUMKILN_OF_ONE(atanh),
    NUMKILN_WIDENED(cbrt), NUMKILN_OF_ONE(cos),   NUMKILN_OF_ONE(cosh),
    NUMKILN_OF_ONE(erf),   NUMKILN_WIDENED(erfc), NUMKILN_OF_ONE(exp),
    NUMKILN_OF_ONE(exp2),  NUMKILN_OF_ONE(expm1), Entry{"lgamma", log_gamma},
    NUMKILN_OF_ONE(log),   NUMKILN_OF_ONE(log10), NUMKILN_OF_ONE(log1p),
    NUMKILN_OF_ONE(log2),  NUMKILN_OF_ONE(sin),   NUMKILN_OF_ONE(sinh),
    NUMKILN_OF_ONE(tan),   NUMKILN_OF_ONE(tanh),  NUMKILN_WIDENED(tgamma),
    NUMKILN_OF_TWO(atan2), NUMKILN_OF_TWO(hypot), NUMKILN_OF_TWO(pow)};

#undef NUMKILN_OF_ONE
#undef NUMKILN_OF_TWO
#undef NUMKILN_WIDENED

}  // namespace

std::string_view name_in_c(MathFunction function) {
  return kEntries[static_cast<std::size_t>(function)].name;
}

ScalarFunction scalar_form(MathFunction function) {
  return kEntries[static_cast<std::size_t>(function)].scalar;
}

}  // namespace numkiln::expression
