// The arithmetic steps. Each is a plain loop, which the compiler vectorises for the instruction
// set: Highway 1.0 lacks many of these operations for narrow and for 64-bit integers.

#if defined(NUMKILN_EXPRESSION_CPU_ARITHMETIC_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_EXPRESSION_CPU_ARITHMETIC_INL
#undef NUMKILN_EXPRESSION_CPU_ARITHMETIC_INL
#else
#define NUMKILN_EXPRESSION_CPU_ARITHMETIC_INL
#endif

#include <hwy/highway.h>

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "core/dtypes.hpp"
#include "expression/cpu/library_calls-inl.hpp"
#include "expression/cpu/loop_hints.hpp"
#include "expression/cpu/steps.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::expression::HWY_NAMESPACE {

using Bool = std::uint8_t;

/// Only unsigned arithmetic may wrap around, and a narrower one would be done in int.
template <class T>
using Wrapping = std::conditional_t<std::is_floating_point_v<T>, T,
                                    std::conditional_t<sizeof(T) == 8, std::uint64_t, unsigned>>;

template <class T>
HWY_INLINE T whole_power(T base, T exponent) {
  Wrapping<T> power = 1;
  auto factor = static_cast<Wrapping<T>>(base);
  for (auto rest = static_cast<std::make_unsigned_t<T>>(exponent); rest != 0; rest >>= 1) {
    if ((rest & 1) != 0) power *= factor;
    factor *= factor;
  }
  return static_cast<T>(power);
}

/// An operation of one argument is given it twice.
template <Op Operation, class T>
HWY_INLINE auto compute(T a, T b) {  // NOLINT(readability-function-cognitive-complexity): a table
  using W = Wrapping<T>;
  constexpr bool kReal = std::is_floating_point_v<T>;
  // NOLINTBEGIN(bugprone-signed-char-misuse, misc-redundant-expression)
  if constexpr (Operation == Op::kAdd) return static_cast<W>(a) + static_cast<W>(b);
  if constexpr (Operation == Op::kSubtract) return static_cast<W>(a) - static_cast<W>(b);
  if constexpr (Operation == Op::kMultiply) return static_cast<W>(a) * static_cast<W>(b);
  if constexpr (Operation == Op::kDivide) return a / b;
  if constexpr (Operation == Op::kRemainder && kReal) return std::fmod(a, b);
  if constexpr (Operation == Op::kRemainder && !kReal) return a % b;
  if constexpr (Operation == Op::kMinimum) return a < b || a != a ? a : b;
  if constexpr (Operation == Op::kMaximum) return a > b || a != a ? a : b;
  if constexpr (Operation == Op::kLess) return a < b;
  if constexpr (Operation == Op::kLessEqual) return a <= b;
  if constexpr (Operation == Op::kEqual) return a == b;
  if constexpr (Operation == Op::kNotEqual) return a != b;
  if constexpr (Operation == Op::kAnd) return a & b;
  if constexpr (Operation == Op::kOr) return a | b;
  if constexpr (Operation == Op::kXor) return a ^ b;
  if constexpr (Operation == Op::kShiftLeft) return static_cast<W>(a) << b;
  if constexpr (Operation == Op::kShiftRight) return a >> b;
  if constexpr (Operation == Op::kWholePower) return whole_power(a, b);
  if constexpr (Operation == Op::kNegate) return -a;
  if constexpr (Operation == Op::kAbs) return std::abs(a);
  if constexpr (Operation == Op::kCopySign) return std::copysign(a, b);
  if constexpr (Operation == Op::kSqrt) return std::sqrt(a);
  if constexpr (Operation == Op::kFloor) return std::floor(a);
  if constexpr (Operation == Op::kCeil) return std::ceil(a);
  if constexpr (Operation == Op::kTrunc) return std::trunc(a);
  if constexpr (Operation == Op::kRint) return std::rint(a);
  // NOLINTEND(bugprone-signed-char-misuse, misc-redundant-expression)
}

template <Op Operation, class T, class Result = T>
void each(void* result, const void* a, const void* b, const void* /*c*/, std::int64_t count,
          void* /*callee*/) {
  auto* const out = static_cast<Result*>(result);
  const auto* const left = static_cast<const T*>(a);
  const auto* const right = static_cast<const T*>(b);
  NUMKILN_INDEPENDENT
  HWY_UNROLL(4)
  for (std::int64_t at = 0; at < count; ++at)
    out[at] = static_cast<Result>(compute<Operation>(left[at], right[at]));
}

template <class To, class From>
void convert_each(void* result, const void* a, const void* /*b*/, const void* /*c*/,
                  std::int64_t count, void* /*callee*/) {
  auto* const out = static_cast<To*>(result);
  const auto* const in = static_cast<const From*>(a);
  NUMKILN_INDEPENDENT
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): it is a number
  for (std::int64_t at = 0; at < count; ++at) out[at] = static_cast<To>(in[at]);
}

template <class T>
void select_each(void* result, const void* a, const void* b, const void* c, std::int64_t count,
                 void* /*callee*/) {
  auto* const out = static_cast<T*>(result);
  NUMKILN_INDEPENDENT
  for (std::int64_t at = 0; at < count; ++at) {
    const T yes = static_cast<const T*>(b)[at];
    const T no = static_cast<const T*>(c)[at];
    out[at] = static_cast<const Bool*>(a)[at] != 0 ? yes : no;
  }
}

template <class T, bool Vectors>
void shared_power(void* result, const void* a, const void* b, const void* c, std::int64_t count,
                  void* callee) {
  const T exponent = *static_cast<const T*>(b);
  if (exponent == 2) return each<Op::kMultiply, T>(result, a, a, c, count, callee);
  if (exponent == T{0.5}) return each<Op::kSqrt, T>(result, a, a, c, count, callee);
  if (exponent != -1) return call_library<T, true, Vectors>(result, a, b, c, count, callee);
  NUMKILN_INDEPENDENT
  for (std::int64_t at = 0; at < count; ++at)
    static_cast<T*>(result)[at] = 1 / static_cast<const T*>(a)[at];
}

template <class T>
Step real_step(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::kNegate: return {each<Op::kNegate, T>};
    case Op::kAbs: return {each<Op::kAbs, T>};
    case Op::kCopySign: return {each<Op::kCopySign, T>};
    case Op::kSqrt: return {each<Op::kSqrt, T>};
    case Op::kFloor: return {each<Op::kFloor, T>};
    case Op::kCeil: return {each<Op::kCeil, T>};
    case Op::kTrunc: return {each<Op::kTrunc, T>};
    case Op::kRint: return {each<Op::kRint, T>};
    case Op::kSharedPower: {
      const Step power = library_step<T>(MathFunction::kPow);
      const bool by_vectors = power.function == call_library<T, true, true>;
      return {by_vectors ? shared_power<T, true> : shared_power<T, false>, power.callee};
    }
    default: return library_step<T>(static_cast<MathFunction>(instruction.immediate));
  }
}

/// Signed and unsigned integers share the steps in which they give the same bits.
template <class T>
using Bits = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                         std::type_identity<T>>::type;

template <class T>
Step integer_step(Op op) {
  switch (op) {
    case Op::kAnd: return {each<Op::kAnd, Bits<T>>};
    case Op::kOr: return {each<Op::kOr, Bits<T>>};
    case Op::kXor: return {each<Op::kXor, Bits<T>>};
    case Op::kShiftLeft: return {each<Op::kShiftLeft, Bits<T>>};
    case Op::kShiftRight: return {each<Op::kShiftRight, T>};
    default: return {each<Op::kWholePower, Bits<T>>};
  }
}

/// Calls `visitor(T{})` for the type that holds a value of a routine.
template <class Visitor>
Step visit_value_type(DType dtype, const Visitor& visitor) {
  return visit_dtype(dtype, [&]<class T>(T value) -> Step {
    if constexpr (kIsComplex<T>) {
      return {};
    } else if constexpr (std::is_same_v<T, bool>) {
      return visitor(Bool{});
    } else {
      return visitor(value);
    }
  });
}

template <class T>
Step typed_step(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::kConvert:
      return visit_value_type(instruction.type, []<class To>(To) -> Step {
        return {convert_each<std::conditional_t<std::is_integral_v<T>, Bits<To>, To>, T>};
      });
    case Op::kSelect: return {select_each<Bits<T>>};
    case Op::kAdd: return {each<Op::kAdd, Bits<T>>};
    case Op::kSubtract: return {each<Op::kSubtract, Bits<T>>};
    case Op::kMultiply: return {each<Op::kMultiply, Bits<T>>};
    case Op::kDivide: return {each<Op::kDivide, T>};
    case Op::kRemainder: return {each<Op::kRemainder, T>};
    case Op::kMinimum: return {each<Op::kMinimum, T>};
    case Op::kMaximum: return {each<Op::kMaximum, T>};
    case Op::kLess: return {each<Op::kLess, T, Bool>};
    case Op::kLessEqual: return {each<Op::kLessEqual, T, Bool>};
    case Op::kEqual: return {each<Op::kEqual, Bits<T>, Bool>};
    case Op::kNotEqual: return {each<Op::kNotEqual, Bits<T>, Bool>};
    default:
      if constexpr (std::is_integral_v<T>) {
        return integer_step<T>(instruction.op);
      } else {
        return real_step<T>(instruction);
      }
  }
}

inline Step step_for(const Instruction& instruction, DType first_type) {
  return visit_value_type(instruction.op == Op::kSelect ? instruction.type : first_type,
                          [&]<class T>(T) { return typed_step<T>(instruction); });
}

}  // namespace numkiln::expression::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
