#include "expression/formula/real_math.hpp"

namespace numkiln::expression::real {
namespace {

bool is_signed(Value x) { return kind_of(x.type) == DTypeKind::kSigned; }

/// The two divisors that C cannot take become 1.
Value safe_divisor(Value b) {
  return select(is_signed(b) ? equal(b, 0) | equal(b, -1) : equal(b, 0), 1, b);
}

/// Whether C's remainder has the other sign than NumPy's, which has that of the divisor.
Value must_wrap(Value rest, Value b) { return unequal(rest, 0) & ((rest < 0) ^ (b < 0)); }

Value is_within_width(Value count) {
  return convert(count, bits_type(count.type)) < static_cast<double>(8 * size_of(count.type));
}

Value floor_divide_reals(Value a, Value b) {
  const Value rest = fmod(a, b);
  const Value exact = (a - rest) / b;
  const Value quotient = select(must_wrap(rest, b), exact - 1, exact);
  // The quotient is whole but for rounding.
  const Value below = apply(Op::kFloor, quotient);
  const Value nearest = select(quotient - below > 0.5, below + 1, below);
  return select(equal(b, 0), a / b, select(equal(quotient, 0), copysign(0, a / b), nearest));
}

}  // namespace

Value add(Value a, Value b) { return a.type == DType::kBool ? a | b : a + b; }

Value multiply(Value a, Value b) { return a.type == DType::kBool ? a & b : a * b; }

Value floor_divide(Value a, Value b) {
  if (is_real(a.type)) return floor_divide_reals(a, b);
  const Value divisor = safe_divisor(b);
  Value quotient = a / divisor;
  if (is_signed(a)) {
    quotient = quotient - convert(must_wrap(a - quotient * divisor, divisor), a.type);
    quotient = select(equal(b, -1), -a, quotient);
  }
  return select(equal(b, 0), 0, quotient);
}

Value fmod(Value a, Value b) {
  return apply(Op::kRemainder, a, is_real(a.type) ? b : safe_divisor(b));
}

Value remainder(Value a, Value b) {
  const Value rest = fmod(a, b);
  if (kind_of(a.type) == DTypeKind::kUnsigned) return rest;
  const Value wrapped = select(must_wrap(rest, b), rest + b, rest);
  return is_real(a.type) ? select(equal(rest, 0), copysign(0, b), wrapped) : wrapped;
}

Value power(Value base, Value exponent) {
  if (is_real(base.type)) {
    return base.builder->is_shared(exponent) ? apply(Op::kSharedPower, base, exponent)
                                             : apply(MathFunction::kPow, base, exponent);
  }
  return apply(Op::kWholePower, base, exponent);
}

Value shift_left(Value x, Value count) {
  const Value within = is_within_width(count);
  return select(within, apply(Op::kShiftLeft, x, select(within, count, 0)), 0);
}

Value shift_right(Value x, Value count) {
  const Value within = is_within_width(count);
  const Value shifted = apply(Op::kShiftRight, x,
                              select(within, count, static_cast<double>(8 * size_of(x.type) - 1)));
  return is_signed(x) ? shifted : select(within, shifted, 0);
}

Value invert(Value x) { return x.type == DType::kBool ? !x : x ^ -1; }

Value abs(Value x) {
  if (is_real(x.type)) return fabs(x);
  return is_signed(x) ? maximum(x, -x) : x;
}

Value sign(Value x) {
  const Value one_if_positive = convert(x > 0, x.type);
  if (kind_of(x.type) == DTypeKind::kUnsigned) return one_if_positive;
  const Value sign = one_if_positive - convert(x < 0, x.type);
  return is_real(x.type) ? select(is_nan(x), x, sign) : sign;
}

Value signbit(Value x) { return reinterpret(x, bits_type(x.type, DTypeKind::kSigned)) < 0; }

Value next_after(Value x, Value towards) {
  const Value bits = reinterpret(x, bits_type(x.type));
  const Value moved = reinterpret(select((x < towards) ^ (x < 0), bits + 1, bits - 1), x.type);
  const Value from_zero = copysign(reinterpret(like(bits, 1), x.type), towards);
  const Value next = select(equal(x, towards), towards, select(equal(x, 0), from_zero, moved));
  return select(is_nan(x) | is_nan(towards), kNotANumber, next);
}

Value fmin(Value a, Value b) { return select((a <= b) | is_nan(b), a, b); }

Value fmax(Value a, Value b) { return select((a >= b) | is_nan(b), a, b); }

}  // namespace numkiln::expression::real
