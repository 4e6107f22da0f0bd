#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <limits>

#include "io/text/letters.hpp"

namespace numkiln::io {

/// Reads the number at `first` as std::from_chars would, but with any decimal mark, or with 0 for
/// none. Returns its end, or null if there is none in range.
template <class Real>
[[gnu::always_inline]] inline const char* take_plain_number(const char* first, const char* end,
                                                            char mark, Real& value) {
  constexpr int kMostDigits = std::numeric_limits<std::uint64_t>::digits10;
  static constexpr std::array<Real, 11> kPowers{1,   1e1, 1e2, 1e3, 1e4, 1e5,
                                                1e6, 1e7, 1e8, 1e9, 1e10};
  const bool is_negative = first != end && *first == '-';
  const char* at = first + (is_negative ? 1 : 0);
  std::uint64_t whole = 0;
  const auto take_digits = [&] {
    const char* const start = at;
    for (; at != end && is_digit(*at); ++at) whole = 10 * whole + static_cast<unsigned>(*at - '0');
    return at - start;
  };
  const std::ptrdiff_t leading = take_digits();
  const char* const point = at;
  const bool has_mark = at != end && *at == mark && mark != 0;
  at += has_mark ? 1 : 0;
  const std::ptrdiff_t decimals = has_mark ? take_digits() : 0;

  // Both sides of the division are then exact, so it rounds once.
  if (leading > 0 && leading + decimals <= kMostDigits && decimals < std::ssize(kPowers) &&
      whole >> std::numeric_limits<Real>::digits == 0 && (at == end || !is_letter(*at))) {
    const Real size = static_cast<Real>(static_cast<std::int64_t>(whole)) / kPowers[decimals];
    value = is_negative ? -size : size;
    return at;
  }
  if (!has_mark && at != end && *at == '.') return nullptr;
  if (!has_mark || mark == '.') {
    const auto [stop, error] = std::from_chars(first, end, value);
    return error == std::errc{} ? stop : nullptr;
  }
  constexpr std::ptrdiff_t kLongestExponent = 8;
  std::array<char, 48> copy;  // NOLINT(*-member-init): only what is copied is read
  const std::ptrdiff_t length = at - first + std::min(end - at, kLongestExponent);
  if (length > std::ssize(copy)) return nullptr;
  std::copy_n(first, length, copy.begin());
  copy[point - first] = '.';
  const auto [stop, error] = std::from_chars(copy.data(), copy.data() + length, value);
  return error == std::errc{} ? first + (stop - copy.data()) : nullptr;
}

}  // namespace numkiln::io
