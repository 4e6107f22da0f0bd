#pragma once

// Arithmetic on the values of a routine, so that what a routine does reads as a formula.

#include <cstdint>
#include <limits>

#include "core/dtypes.hpp"
#include "core/numbers.hpp"
#include "expression/builder.hpp"
#include "expression/math_functions.hpp"

namespace numkiln::expression {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

/// A constant of the type of `model`.
inline Value like(Value model, double number) {
  const WideNumber wide = is_real(model.type) ? WideNumber::real(number)
                                              : WideNumber::whole(static_cast<Int128>(number));
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): one of two terms is always a value
  return model.builder->constant(model.type, wide.bits(model.type));
}

/// A value, or a number that takes the type of the value beside it.
class Term {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Term(Value value) : value_(value) {}
  Term(double number) : number_(number) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] Value beside(const Term& other) const {
    return value_.builder != nullptr ? value_ : like(other.value_, number_);
  }

 private:
  Value value_;
  double number_ = 0;
};

inline Value apply(Op op, Value x) { return x.builder->emit(op, x.type, {x}); }

inline Value apply(Op op, const Term& a, const Term& b) {
  const Value left = a.beside(b);
  const bool compares = op >= Op::kLess && op <= Op::kNotEqual;
  return left.builder->emit(op, compares ? DType::kBool : left.type, {left, b.beside(a)});
}

inline Value apply(MathFunction function, Value x) {
  return x.builder->emit(Op::kMath, x.type, {x}, static_cast<std::uint64_t>(function));
}

inline Value apply(MathFunction function, Value x, Value y) {
  return x.builder->emit(Op::kMath, x.type, {x, y}, static_cast<std::uint64_t>(function));
}

inline Value operator+(const Term& a, const Term& b) { return apply(Op::kAdd, a, b); }
inline Value operator-(const Term& a, const Term& b) { return apply(Op::kSubtract, a, b); }
inline Value operator*(const Term& a, const Term& b) { return apply(Op::kMultiply, a, b); }
inline Value operator/(const Term& a, const Term& b) { return apply(Op::kDivide, a, b); }
inline Value operator&(const Term& a, const Term& b) { return apply(Op::kAnd, a, b); }
inline Value operator|(const Term& a, const Term& b) { return apply(Op::kOr, a, b); }
inline Value operator^(const Term& a, const Term& b) { return apply(Op::kXor, a, b); }
inline Value operator<(const Term& a, const Term& b) { return apply(Op::kLess, a, b); }
inline Value operator<=(const Term& a, const Term& b) { return apply(Op::kLessEqual, a, b); }
inline Value operator>(const Term& a, const Term& b) { return b < a; }
inline Value operator>=(const Term& a, const Term& b) { return b <= a; }
inline Value equal(const Term& a, const Term& b) { return apply(Op::kEqual, a, b); }
inline Value unequal(const Term& a, const Term& b) { return apply(Op::kNotEqual, a, b); }
inline Value minimum(const Term& a, const Term& b) { return apply(Op::kMinimum, a, b); }
inline Value maximum(const Term& a, const Term& b) { return apply(Op::kMaximum, a, b); }
inline Value copysign(const Term& a, const Term& b) { return apply(Op::kCopySign, a, b); }

inline Value operator-(Value x) { return is_real(x.type) ? apply(Op::kNegate, x) : 0 - x; }
inline Value operator!(Value condition) { return condition ^ 1; }
inline Value fabs(Value x) { return apply(Op::kAbs, x); }
inline Value sqrt(Value x) { return apply(Op::kSqrt, x); }
inline Value is_nan(Value x) { return unequal(x, x); }
inline Value is_infinite(Value x) { return equal(fabs(x), kInfinity); }
inline Value is_finite(Value x) { return fabs(x) < kInfinity; }

inline Value select(Value condition, const Term& yes, const Term& no) {
  const Value first = yes.beside(no);
  return condition.builder->emit(Op::kSelect, first.type, {condition, first, no.beside(yes)});
}

inline Value reinterpret(Value x, DType type) {
  return x.builder->emit(Op::kReinterpret, type, {x});
}

inline Value convert(Value x, DType type) {
  if (x.type == type) return x;
  return type == DType::kBool ? unequal(x, 0) : x.builder->emit(Op::kConvert, type, {x});
}

/// The integer type as wide as `type`.
inline DType bits_type(DType type, DTypeKind kind = DTypeKind::kUnsigned) {
  return find_dtype(kind, size_of(type)).value_or(type);
}

/// How a routine sees the elements of an array. Its booleans may be other bytes than 0 and 1.
inline Port port_for(DType dtype, int width = 1) {
  if (dtype == DType::kBool) return {DType::kUInt8, width};
  return {component_type(dtype), is_complex(dtype) ? 2 * width : width};
}

/// What was loaded through `port_for(dtype)`, as `dtype` or as one part of it.
inline Value loaded_as(Value loaded, DType dtype) { return convert(loaded, component_type(dtype)); }

}  // namespace numkiln::expression
