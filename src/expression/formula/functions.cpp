#include "expression/formula/functions.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <utility>

#include "expression/formula/complex_math.hpp"
#include "expression/formula/plain_arithmetic.hpp"
#include "expression/formula/real_math.hpp"

namespace numkiln::expression {
namespace {

using enum Typing;
using Math = MathFunction;

// The columns of the tables, from an expression in a, b and c.
#define REAL(...)                                                                             \
  []([[maybe_unused]] Value a, [[maybe_unused]] Value b, [[maybe_unused]] Value c) -> Value { \
    return __VA_ARGS__;                                                                       \
  }
#define COMPLEX(...) \
  [](const Quantity& a, [[maybe_unused]] const Quantity& b) -> Quantity { return __VA_ARGS__; }
#define PLAIN(...) \
  [](const WideNumber& a, [[maybe_unused]] const WideNumber& b) { return __VA_ARGS__; }
#define ORDER(relation) PLAIN(WideNumber::boolean(std::is_##relation(plain::compare(a, b))))

constexpr Function kOperators[] = {
    {"+", 2, kCommon, REAL(real::add(a, b)), COMPLEX({a.re + b.re, a.im + b.im}), plain::add},
    {"-", 2, kSigned, REAL(a - b), COMPLEX({a.re - b.re, a.im - b.im}), plain::subtract},
    {"*", 2, kCommon, REAL(real::multiply(a, b)), complex::multiply, plain::multiply},
    {"/", 2, kQuotient, REAL(a / b), complex::divide, plain::divide},
    {"//", 2, kNumeric, REAL(real::floor_divide(a, b)), nullptr, plain::floor_divide},
    {"%", 2, kNumeric, REAL(real::remainder(a, b)), nullptr, plain::remainder},
    {"**", 2, kPower, REAL(real::power(a, b)), complex::power, plain::power},
    {"&", 2, kBits, REAL((a & b)), nullptr, plain::bit_and},
    {"|", 2, kBits, REAL(a | b), nullptr, plain::bit_or},
    {"^", 2, kBits, REAL(a ^ b), nullptr, plain::bit_xor},
    {"<<", 2, kShift, REAL(real::shift_left(a, b)), nullptr, plain::shift_left},
    {">>", 2, kShift, REAL(real::shift_right(a, b)), nullptr, plain::shift_right},
    {"<", 2, kComparison, REAL(a < b), COMPLEX(complex::precedes(a, b, Op::kLess)), ORDER(lt)},
    {">", 2, kComparison, REAL(b < a), COMPLEX(complex::precedes(b, a, Op::kLess)), ORDER(gt)},
    {"<=", 2, kComparison, REAL(a <= b), COMPLEX(complex::precedes(a, b, Op::kLessEqual)),
     ORDER(lteq)},
    {">=", 2, kComparison, REAL(b <= a), COMPLEX(complex::precedes(b, a, Op::kLessEqual)),
     ORDER(gteq)},
    {"==", 2, kComparison, REAL(equal(a, b)), COMPLEX(complex::are_equal(a, b)), ORDER(eq)},
    {"!=", 2, kComparison, REAL(unequal(a, b)), COMPLEX(!complex::are_equal(a, b)), ORDER(neq)},
    {"+", 1, kCommon, REAL(a), COMPLEX(a), PLAIN(a.is_whole() ? WideNumber::whole(a.integer) : a)},
    {"-", 1, kSigned, REAL(-a), COMPLEX({-a.re, -a.im}), PLAIN(plain::negate(a))},
    {"~", 1, kBits, REAL(real::invert(a)), nullptr, PLAIN(plain::invert(a))},
};

template <Math Which>
constexpr Function from_library(std::string_view name, Function::OfComplex complex = nullptr) {
  return {name, takes_two(Which) ? 2 : 1, kInexact,
          REAL(takes_two(Which) ? apply(Which, a, b) : apply(Which, a)), complex};
}

/// An integer is whole already.
template <Op Rounding>
constexpr Function rounding(std::string_view name, Typing typing = kCommon) {
  return {name, 1, typing, REAL(is_real(a.type) ? apply(Rounding, a) : a)};
}

constexpr Function cast(std::string_view name, DType target) {
  return {name, 1, kCast, REAL(a), COMPLEX(a), nullptr, target};
}

constexpr Function kFunctions[] = {
    {"where", 3, kWhere},
    {"abs", 1, kCommon, REAL(real::abs(a)), COMPLEX(complex::abs(a))},
    {"fabs", 1, kInexact, REAL(fabs(a))},
    {"sign", 1, kSigned, REAL(real::sign(a))},
    {"copysign", 2, kInexact, REAL(copysign(a, b))},
    {"minimum", 2, kCommon, REAL(minimum(a, b))},
    {"maximum", 2, kCommon, REAL(maximum(a, b))},
    {"fmin", 2, kCommon, REAL(real::fmin(a, b))},
    {"fmax", 2, kCommon, REAL(real::fmax(a, b))},
    {"clip", 3, kCommon, REAL(minimum(maximum(a, b), c))},
    {"fmod", 2, kNumeric, REAL(real::fmod(a, b))},
    {"remainder", 2, kNumeric, REAL(real::remainder(a, b))},
    {"fdim", 2, kInexact, REAL(select(a <= b, 0, a - b))},
    {"nextafter", 2, kInexact, REAL(real::next_after(a, b))},
    {"power", 2, kPower, REAL(real::power(a, b)), complex::power},
    {"square", 1, kNumeric, REAL((a * a)), complex::multiply},
    {"sqrt", 1, kInexact, REAL(sqrt(a)), COMPLEX(complex::sqrt(a))},
    rounding<Op::kFloor>("floor"),
    rounding<Op::kCeil>("ceil"),
    rounding<Op::kTrunc>("trunc"),
    rounding<Op::kRint>("round"),
    rounding<Op::kRint>("rint", kInexact),
    {"signbit", 1, kInexact, REAL(real::signbit(a))},
    {"isnan", 1, kCommon, REAL(is_nan(a)), COMPLEX(is_nan(a.re) | is_nan(a.im))},
    {"isinf", 1, kCommon, REAL(is_real(a.type) ? is_infinite(a) : unequal(a, a)),
     COMPLEX(is_infinite(a.re) | is_infinite(a.im))},
    {"isfinite", 1, kCommon, REAL(is_real(a.type) ? is_finite(a) : equal(a, a)),
     COMPLEX(is_finite(a.re) & is_finite(a.im))},
    {"real", 1, kCommon, REAL(a), COMPLEX(a.re), PLAIN(plain::real_part(a))},
    {"imag", 1, kCommon, REAL(like(a, 0)), COMPLEX(a.im), PLAIN(plain::imaginary_part(a))},
    {"conj", 1, kNumeric, REAL(a), COMPLEX({a.re, -a.im})},
    {"angle", 1, kInexact, REAL(complex::angle({a, like(a, 0)})), COMPLEX(complex::angle(a))},
    from_library<Math::kCbrt>("cbrt"),
    from_library<Math::kHypot>("hypot"),
    from_library<Math::kExp>("exp", COMPLEX(complex::exp(a))),
    from_library<Math::kExp2>("exp2"),
    from_library<Math::kExpm1>("expm1"),
    from_library<Math::kLog>("log", COMPLEX(complex::log(a))),
    from_library<Math::kLog2>("log2", COMPLEX(complex::log(a, std::numbers::log2e))),
    from_library<Math::kLog10>("log10", COMPLEX(complex::log(a, std::numbers::log10e))),
    from_library<Math::kLog1p>("log1p"),
    from_library<Math::kSin>("sin", COMPLEX(complex::sin(a))),
    from_library<Math::kCos>("cos", COMPLEX(complex::cos(a))),
    from_library<Math::kTan>("tan", COMPLEX(complex::tan(a))),
    from_library<Math::kSinh>("sinh", COMPLEX(complex::sinh(a))),
    from_library<Math::kCosh>("cosh", COMPLEX(complex::cosh(a))),
    from_library<Math::kTanh>("tanh", COMPLEX(complex::tanh(a))),
    from_library<Math::kAsin>("asin"),
    from_library<Math::kAcos>("acos"),
    from_library<Math::kAtan>("atan"),
    from_library<Math::kAtan2>("atan2"),
    from_library<Math::kAsinh>("asinh"),
    from_library<Math::kAcosh>("acosh"),
    from_library<Math::kAtanh>("atanh"),
    from_library<Math::kErf>("erf"),
    from_library<Math::kErfc>("erfc"),
    from_library<Math::kTgamma>("tgamma"),
    from_library<Math::kLgamma>("lgamma"),
    cast("float32", DType::kFloat32),
    cast("float64", DType::kFloat64),
    cast("complex64", DType::kComplex64),
    cast("complex128", DType::kComplex128),
};

#undef REAL
#undef COMPLEX
#undef PLAIN
#undef ORDER

constexpr std::pair<std::string_view, std::string_view> kOtherNames[] = {
    {"absolute", "abs"},   {"arccos", "acos"},  {"arccosh", "acosh"}, {"arcsin", "asin"},
    {"arcsinh", "asinh"},  {"arctan", "atan"},  {"arctan2", "atan2"}, {"arctanh", "atanh"},
    {"conjugate", "conj"}, {"gamma", "tgamma"}, {"mod", "remainder"}, {"pow", "power"}};

}  // namespace

DType working_type(const Function& function, const CommonType& common) {
  const DType dtype = common.get();
  const auto require = [&](bool holds, const auto&... rule) {
    if (!holds) throw DTypeError(concat("'", function.name, "' ", rule...));
  };
  require(!is_complex(dtype) || function.complex != nullptr, "takes no complex numbers");
  const DType numeric = dtype == DType::kBool ? DType::kInt8 : dtype;
  switch (function.typing) {
    case kNumeric:
    case kPower: return numeric;
    case kSigned:
      require(dtype != DType::kBool, "takes no booleans; use ~ or ^, or multiply by 1");
      return dtype;
    case kInexact: return common.get_inexact();
    case kQuotient: return as_inexact(dtype);
    case kBits:
    case kShift:
      require(
          !is_inexact(dtype), "takes integers and booleans, but its operands make ", dtype,
          function.name == "^" ? "; a power is written **" : "; put each comparison in brackets");
      return function.typing == kShift ? numeric : dtype;
    case kCast:
      require(is_complex(function.target) || !is_complex(dtype),
              "would drop the imaginary part; use real() or abs()");
      return function.target;
    default: return dtype;
  }
}

const Function* find_operator(std::string_view symbol, int arity) {
  const auto* const found = std::ranges::find_if(kOperators, [&](const Function& candidate) {
    return candidate.name == symbol && candidate.arity == arity;
  });
  return found == std::end(kOperators) ? nullptr : found;
}

const Function* find_function(std::string_view name) {
  for (const auto& [other, own] : kOtherNames) {
    if (name == other) name = own;
  }
  const auto* const found = std::ranges::find(kFunctions, name, &Function::name);
  return found == std::end(kFunctions) ? nullptr : found;
}

std::vector<std::string_view> function_names() {
  std::vector<std::string_view> names;
  for (const Function& function : kFunctions) names.push_back(function.name);
  for (const auto& [other, own] : kOtherNames) names.push_back(other);
  return names;
}

}  // namespace numkiln::expression
