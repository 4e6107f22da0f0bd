#pragma once

// NumPy's functions of real numbers, integers and booleans that are no single operation.

#include "expression/values.hpp"

namespace numkiln::expression::real {

Value add(Value a, Value b);
Value multiply(Value a, Value b);
/// These three give 0 for an integer divisor of 0.
Value floor_divide(Value a, Value b);
Value remainder(Value a, Value b);
Value fmod(Value a, Value b);
Value power(Value base, Value exponent);
/// A count outside the width shifts every bit out.
Value shift_left(Value x, Value count);
Value shift_right(Value x, Value count);
Value invert(Value x);
Value abs(Value x);
Value sign(Value x);
Value signbit(Value x);
Value next_after(Value x, Value towards);
/// These two ignore a NaN.
Value fmin(Value a, Value b);
Value fmax(Value a, Value b);

}  // namespace numkiln::expression::real
