#include "expression/formula/lexer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <string>
#include <utility>

#include "core/text.hpp"
#include "expression/formula/mistakes.hpp"

namespace numkiln::expression {
namespace {

constexpr std::string_view kBlanks = " \t\r\n\f";
constexpr std::string_view kDigits = "0123456789abcdef";
constexpr std::array<std::string_view, 8> kPairs{"**", "//", "<<", ">>", "<=", ">=", "==", "!="};
constexpr std::string_view kSingles = "+-*/%<>&|^~(),";

/// What people bring from other languages and from typeset text.
constexpr std::array<std::pair<std::string_view, std::string_view>, 11> kAdvice{{
    {"&&", "write & between conditions, each in brackets"},
    {"||", "write | between conditions, each in brackets"},
    {"!", "write ~ to negate a condition"},
    {"=", "write == to compare; a formula assigns nothing"},
    {".", "write a function alone, as in sin(x) or real(z)"},
    {"[", "a formula has no indices; pass the slice as a variable"},
    {"?", "write where(condition, a, b)"},
    {"\u2212", "write -"},
    {"\u2013", "write -"},
    {"\u00D7", "write *"},
    {"\u00A0", "it is a no-break space"},
}};

struct Character {
  char32_t code;
  std::size_t bytes;
};

/// A byte that is not UTF-8 comes as code 0.
Character first_character(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return {first, 1};
  const auto bytes = static_cast<std::size_t>(std::countl_one(first));
  if (bytes < 2 || bytes > 4 || count_characters(text.substr(0, bytes)) != 1 || bytes > text.size())
    return {0, 1};
  char32_t code = first & (0x7F >> bytes);
  for (const char byte : text.substr(1, bytes - 1)) code = code << 6 | (byte & 0x3F);
  return {code, bytes};
}

bool is_digit(char32_t code) { return code >= '0' && code <= '9'; }

/// Also Greek and other scripts, but not the blocks of punctuation, arrows and operators.
bool is_letter(char32_t code) {
  if (code < 0x80) return code == '_' || ((code | 0x20) >= 'a' && (code | 0x20) <= 'z');
  if (code < 0xC0) return code == U'\u00B5';
  const auto within = [&](char32_t low, char32_t high) { return code >= low && code <= high; };
  return code != U'\u00D7' && code != U'\u00F7' && !within(0x2000, 0x20FF) &&
         !within(0x2190, 0x303F) && !within(0xFE00, 0xFFFF);
}

std::size_t name_length(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size()) {
    const auto [code, bytes] = first_character(text.substr(length));
    if (!is_letter(code) && !is_digit(code)) break;
    length += bytes;
  }
  return length;
}

int base_of(std::string_view number) {
  if (number.size() < 2 || number[0] != '0') return 10;
  switch (number[1] | 0x20) {
    case 'x': return 16;
    case 'o': return 8;
    case 'b': return 2;
    default: return 10;
  }
}

/// Takes in all that sticks to a number, so that "2x" is one wrong number.
std::size_t number_length(std::string_view text) {
  std::size_t length = name_length(text);
  while (length < text.size()) {
    const bool is_exponent_sign = (text[length] == '+' || text[length] == '-') &&
                                  (text[length - 1] | 0x20) == 'e' && base_of(text) == 10;
    if (text[length] != '.' && !is_exponent_sign) break;
    length += 1 + name_length(text.substr(length + 1));
  }
  return length;
}

[[noreturn]] void refuse_number(std::string_view word,
                                std::string_view reason = " is not a number") {
  throw ArgumentError(in_quotes(word).append(reason));
}

/// An underscore may stand between two digits.
std::string without_underscores(std::string_view word) {
  std::string digits;
  for (std::size_t at = 0; at < word.size(); ++at) {
    const auto is_figure = [&](std::size_t index) {
      return index < word.size() &&
             (base_of(word) == 10 ? is_digit(word[index]) : word[index] != '_');
    };
    if (word[at] != '_') digits += word[at];
    if (word[at] == '_' && !(is_figure(at - 1) && is_figure(at + 1))) refuse_number(word);
  }
  return digits;
}

WideNumber read_integer(std::string_view word, std::string_view digits, int base) {
  if (digits.empty()) refuse_number(word);
  Int128 value = 0;
  for (const char digit : digits) {
    const std::size_t figure = kDigits.substr(0, base).find(static_cast<char>(digit | 0x20));
    if (figure == std::string_view::npos) refuse_number(word);
    if (__builtin_mul_overflow(value, base, &value) ||
        __builtin_add_overflow(value, figure, &value)) {
      refuse_number(word, " is too large for an integer; write it as a real number");
    }
  }
  if (base == 10 && digits[0] == '0' && value != 0)
    refuse_number(word, " must not start with 0, which some would read as octal");
  return WideNumber::whole(value);
}

WideNumber read_number(std::string_view word) {
  std::string digits = without_underscores(word);
  if (base_of(word) != 10)
    return read_integer(word, std::string_view(digits).substr(2), base_of(word));
  if (std::ranges::all_of(digits, is_digit)) return read_integer(word, digits, 10);
  const bool is_imaginary = (digits.back() | 0x20) == 'j';
  if (is_imaginary) digits.pop_back();
  double value = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (stop != end) refuse_number(word);
  if (error != std::errc{}) refuse_number(word, " is beyond the range of float64");
  return is_imaginary ? WideNumber::complex({0, value}) : WideNumber::real(value);
}

[[noreturn]] void refuse_character(std::string_view rest) {
  for (const auto& [start, advice] : kAdvice) {
    if (rest.starts_with(start))
      throw ArgumentError(concat(in_quotes(start), " has no meaning: ", advice));
  }
  const auto [code, bytes] = first_character(rest);
  if (code < ' ')
    throw ArgumentError(concat("the byte ", static_cast<int>(static_cast<unsigned char>(rest[0])),
                               " has no meaning"));
  throw ArgumentError(concat(in_quotes(rest.substr(0, bytes)), " has no meaning"));
}

Token read_token(std::string_view rest, std::size_t position) {
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    const std::size_t point = rest[0] == '.' ? 1 : 0;
    const std::string_view word = rest.substr(0, point + number_length(rest.substr(point)));
    return {Token::Kind::kNumber, word, position, read_number(word)};
  }
  if (const std::string_view name = rest.substr(0, name_length(rest)); !name.empty()) {
    if (name != "True" && name != "False") return {Token::Kind::kName, name, position};
    return {Token::Kind::kNumber, name, position, WideNumber::boolean(name == "True")};
  }
  if (std::ranges::count(kPairs, rest.substr(0, 2)) > 0)
    return {Token::Kind::kSymbol, rest.substr(0, 2), position};
  if (kSingles.find(rest[0]) == std::string_view::npos || rest.starts_with("&&") ||
      rest.starts_with("||"))
    refuse_character(rest);
  return {Token::Kind::kSymbol, rest.substr(0, 1), position};
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  for (std::size_t at = text.find_first_not_of(kBlanks); at != std::string_view::npos;
       at = text.find_first_not_of(kBlanks, at + tokens.back().text.size())) {
    tokens.push_back(at_position(text, at, [&] { return read_token(text.substr(at), at); }));
  }
  tokens.push_back({Token::Kind::kEnd, "", text.size()});
  return tokens;
}

}  // namespace numkiln::expression
