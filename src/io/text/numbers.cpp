#include "io/text/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/text.hpp"
#include "io/byte_source.hpp"
#include "io/text/letters.hpp"

namespace numkiln::io {
namespace {

constexpr std::string_view kTypographicMinus = "\xE2\x88\x92";

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

std::size_t take_digits(std::string_view& text) {
  const std::size_t count = std::ranges::find_if_not(text, is_digit) - text.begin();
  text.remove_prefix(count);
  return count;
}

template <class Real>
std::errc parse_plain(std::string_view text, Real& value) {
  const char* const end = text.data() + text.size();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the end is passed too
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return stop == end ? error : std::errc::invalid_argument;
}

/// The same number as std::from_chars would spell it.
std::string plain_spelling(std::string_view text, char decimal_mark) {
  std::string plain;
  if (take(text, kTypographicMinus)) {
    plain = '-';
  } else if (!text.starts_with("+-")) {
    take(text, "+");
  }
  plain += text;
  for (char& letter : plain) {
    if (letter == '.' || letter == ',') letter = letter == decimal_mark ? '.' : '?';
    if (letter == 'D' || letter == 'd' || letter == 'Q' || letter == 'q') letter = 'e';
  }
  // Fortran leaves out the letter of an exponent that has three digits.
  if (plain.size() > 5) {
    const std::size_t sign = plain.size() - 4;
    if ((plain[sign] == '+' || plain[sign] == '-') && is_digit(plain[sign - 1]) &&
        plain[sign + 1] != '0' && plain.find('.') < sign) {
      plain.insert(sign, 1, 'e');
    }
  }
  return plain;
}

/// Also true for a number that is out of range.
bool is_well_formed(std::string_view text) {
  return std::ranges::any_of(std::string_view(".,"), [&](char mark) {
    double value = 0;
    return parse_plain(plain_spelling(text, mark), value) != std::errc::invalid_argument;
  });
}

/// What `excerpt` shows as question marks.
std::string_view explain_unprintable(std::string_view text) {
  if (text.find('\t') != std::string_view::npos) {
    return "; it holds a tab, shown as ?, but tabs do not separate the cells of this file";
  }
  const auto* const hidden =
      std::ranges::find_if(text, [](char each) { return each < ' ' || each > '~'; });
  if (hidden == text.end()) return "";
  return static_cast<unsigned char>(*hidden) < 0x80 ? "; it holds a control character, shown as ?"
                                                    : "; each ? is a byte of no ASCII character";
}

}  // namespace

template <class Real>
std::optional<Real> parse_real(std::string_view text, char decimal_mark) {
  Real value{};
  if (decimal_mark == '.' && parse_plain(text, value) == std::errc{}) return value;
  const std::string plain = plain_spelling(text, decimal_mark);
  const std::errc error = parse_plain(plain, value);
  if (error == std::errc{}) return value;
  // A number too small for the type is out of range too, but has a nearest value.
  long double wide = 0;
  if (error == std::errc::result_out_of_range && parse_plain(plain, wide) == std::errc{} &&
      std::abs(wide) < 1) {
    return static_cast<Real>(wide);
  }
  return std::nullopt;
}

template std::optional<float> parse_real(std::string_view, char);
template std::optional<double> parse_real(std::string_view, char);

bool has_digit_groups(std::string_view text) {
  if (!take(text, "-") && !take(text, "+")) take(text, kTypographicMinus);
  if (text.starts_with('0')) return false;
  const std::size_t leading = take_digits(text);
  if (leading < 1 || leading > 3) return false;
  // The last two are the no-break spaces.
  for (const std::string_view gap : {",", ".", " ", "'", "\xC2\xA0", "\xE2\x80\xAF"}) {
    if (!text.starts_with(gap)) continue;
    while (take(text, gap)) {
      if (take_digits(text) != 3) return false;
    }
    if (take(text, ".") || take(text, ",")) take_digits(text);
    return text.empty();
  }
  return false;
}

bool spells_number(std::string_view text) { return is_well_formed(text) || has_digit_groups(text); }

std::string why_no_number(std::string_view text) {
  if (text.empty()) return "the cell is empty; write nan for a missing number";
  const std::string shown = concat("'", excerpt(text), "'");
  if (is_well_formed(text)) return concat(shown, " is beyond the range of its type");
  if (has_digit_groups(text)) {
    return concat(shown, " has separators between its thousands; save the file without them");
  }
  return concat(shown, " is not a number", explain_unprintable(text));
}

}  // namespace numkiln::io
