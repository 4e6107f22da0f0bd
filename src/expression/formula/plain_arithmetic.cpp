#include "expression/formula/plain_arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "numkiln/error.hpp"

namespace numkiln::expression::plain {
namespace {

using Kind = Plain::Kind;

/// Up to here, Python raises a complex number to a whole power by multiplying.
constexpr int kLargestMultipliedPower = 100;

Kind kind_of(const Plain& a, const Plain& b) { return std::max(a.kind, b.kind); }
bool are_whole(const Plain& a, const Plain& b) { return a.is_whole() && b.is_whole(); }

Plain checked(bool overflowed, const Int128& result) {
  if (overflowed)
    throw ArgumentError("the integer needs more than 128 bits; write a real number, such as 10.0");
  return Plain::whole(result);
}

template <class Operation>
Plain inexact(const Plain& a, const Plain& b, Operation operation) {
  if (kind_of(a, b) == Kind::kComplex) return Plain::complex(operation(a.value, b.value));
  return Plain::real(operation(a.value.real(), b.value.real()));
}

void require_whole(const Plain& a, const Plain& b) {
  if (!are_whole(a, b))
    throw DTypeError("this operator takes integers and booleans; a power is written **");
}

template <class Operation>
Plain bitwise(const Plain& a, const Plain& b, Operation operation) {
  require_whole(a, b);
  const Int128 bits = operation(a.integer, b.integer);
  return kind_of(a, b) == Kind::kBool ? Plain::boolean(bits != 0) : Plain::whole(bits);
}

struct Division {
  Plain quotient;
  Plain rest;
};

Division divide_with_rest(const Plain& a, const Plain& b) {
  if (kind_of(a, b) == Kind::kComplex) throw DTypeError("this operator takes no complex numbers");
  if (are_whole(a, b)) {
    if (b.integer == 0) throw ArgumentError("an integer is divided by zero");
    if (b.integer == -1) return {negate(a), Plain::whole(0)};
    const Int128 rest = a.integer % b.integer;
    const int wraps = rest != 0 && (rest < 0) != (b.integer < 0) ? 1 : 0;
    return {Plain::whole(a.integer / b.integer - wraps), Plain::whole(rest + wraps * b.integer)};
  }
  const double x = a.value.real();
  const double y = b.value.real();
  const double rest = std::fmod(x, y);
  const bool wraps = rest != 0 && (rest < 0) != (y < 0);
  const double quotient = y == 0 ? x / y : std::round((x - rest) / y - (wraps ? 1 : 0));
  return {Plain::real(std::copysign(quotient, x / y)),
          Plain::real(std::copysign(wraps ? rest + y : rest, y))};
}

Plain power_by_squaring(Plain factor, Int128 exponent) {
  Plain result = factor.is_whole() ? Plain::whole(1) : Plain::complex(1);
  for (; exponent > 0; exponent >>= 1) {
    if ((exponent & 1) != 0) result = multiply(result, factor);
    if (exponent > 1) factor = multiply(factor, factor);
  }
  return result;
}

void require_shift(const Plain& a, const Plain& b) {
  require_whole(a, b);
  if (b.integer < 0) throw ArgumentError("the count of a shift is negative");
}

}  // namespace

Plain add(const Plain& a, const Plain& b) {
  Int128 sum = 0;
  return are_whole(a, b) ? checked(__builtin_add_overflow(a.integer, b.integer, &sum), sum)
                         : inexact(a, b, std::plus());
}

Plain subtract(const Plain& a, const Plain& b) {
  Int128 difference = 0;
  return are_whole(a, b)
             ? checked(__builtin_sub_overflow(a.integer, b.integer, &difference), difference)
             : inexact(a, b, std::minus());
}

Plain multiply(const Plain& a, const Plain& b) {
  Int128 product = 0;
  return are_whole(a, b) ? checked(__builtin_mul_overflow(a.integer, b.integer, &product), product)
                         : inexact(a, b, std::multiplies());
}

Plain divide(const Plain& a, const Plain& b) { return inexact(a, b, std::divides()); }
Plain floor_divide(const Plain& a, const Plain& b) { return divide_with_rest(a, b).quotient; }
Plain remainder(const Plain& a, const Plain& b) { return divide_with_rest(a, b).rest; }

Plain power(const Plain& a, const Plain& b) {
  if (are_whole(a, b) && b.integer >= 0) return power_by_squaring(a, b.integer);
  const double count = b.value.real();
  if (a.kind == Kind::kComplex && b.value == std::trunc(count) &&
      std::abs(count) <= kLargestMultipliedPower) {
    const Plain product = power_by_squaring(a, static_cast<int>(std::abs(count)));
    return count < 0 ? divide(Plain::whole(1), product) : product;
  }
  return inexact(a, b, [](auto x, auto y) { return std::pow(x, y); });
}

Plain bit_and(const Plain& a, const Plain& b) { return bitwise(a, b, std::bit_and()); }
Plain bit_or(const Plain& a, const Plain& b) { return bitwise(a, b, std::bit_or()); }
Plain bit_xor(const Plain& a, const Plain& b) { return bitwise(a, b, std::bit_xor()); }

Plain shift_left(const Plain& a, const Plain& b) {
  require_shift(a, b);
  return multiply(a, a.integer == 0 ? a : power(Plain::whole(2), b));
}

Plain shift_right(const Plain& a, const Plain& b) {
  require_shift(a, b);
  return Plain::whole(a.integer >> std::min<Int128>(b.integer, 127));
}

Plain negate(const Plain& a) {
  return a.is_whole() ? subtract(Plain::whole(0), a)
                      : inexact(a, a, [](auto x, auto) { return -x; });
}

Plain invert(const Plain& a) {
  // As for an array. Python's own -2 for ~True is deprecated.
  return bit_xor(a, a.kind == Kind::kBool ? Plain::boolean(true) : Plain::whole(-1));
}

Plain real_part(const Plain& a) {
  return a.is_whole() ? Plain::whole(a.integer) : Plain::real(a.value.real());
}
Plain imaginary_part(const Plain& a) {
  return a.is_whole() ? Plain::whole(0) : Plain::real(a.value.imag());
}

std::partial_ordering compare(const Plain& a, const Plain& b) {
  if (are_whole(a, b)) return a.integer <=> b.integer;
  const std::partial_ordering by_real = a.value.real() <=> b.value.real();
  return by_real == 0 ? a.value.imag() <=> b.value.imag() : by_real;
}

}  // namespace numkiln::expression::plain
