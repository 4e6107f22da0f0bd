#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace numkiln::io {

/// The float or double nearest to what `text` spells in full, if that is within the type's range.
/// It takes a plus sign, the typographic minus, nan, inf, and Fortran's 1.5D+02 and 1.5-100.
template <class Real>
std::optional<Real> parse_real(std::string_view text, char decimal_mark = '.');

/// Whether `text` can be read as digits in groups of three, as 1,234 and 1.234,5 and 1 234 can.
bool has_digit_groups(std::string_view text);

/// Whether `text` is meant as a number, with either decimal mark or with groups of digits.
bool spells_number(std::string_view text);

/// Why `parse_real` refuses `text`, and what to change.
std::string why_no_number(std::string_view text);

}  // namespace numkiln::io
