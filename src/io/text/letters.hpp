#pragma once

// ASCII's classes of characters. Those of <cctype> depend on the locale.

#include <string>
#include <string_view>

namespace numkiln::io {

constexpr bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }
constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }
constexpr bool is_letter(char letter) {
  return is_capital(letter) || (letter >= 'a' && letter <= 'z');
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (is_capital(letter)) letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

}  // namespace numkiln::io
