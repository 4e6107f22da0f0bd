#pragma once

// Python's arithmetic, for the parts of a formula that hold no array: integers are exact, and the
// result is a plain number again. Where Python raises for a real number, this gives inf or NaN.

#include <compare>

#include "core/numbers.hpp"

namespace numkiln::expression::plain {

using Plain = WideNumber;

Plain add(const Plain& a, const Plain& b);
Plain subtract(const Plain& a, const Plain& b);
Plain multiply(const Plain& a, const Plain& b);
Plain divide(const Plain& a, const Plain& b);
Plain floor_divide(const Plain& a, const Plain& b);
Plain remainder(const Plain& a, const Plain& b);
Plain power(const Plain& a, const Plain& b);
Plain bit_and(const Plain& a, const Plain& b);
Plain bit_or(const Plain& a, const Plain& b);
Plain bit_xor(const Plain& a, const Plain& b);
Plain shift_left(const Plain& a, const Plain& b);
Plain shift_right(const Plain& a, const Plain& b);
Plain negate(const Plain& a);
Plain invert(const Plain& a);
Plain real_part(const Plain& a);
Plain imaginary_part(const Plain& a);
std::partial_ordering compare(const Plain& a, const Plain& b);

}  // namespace numkiln::expression::plain
