#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "numkiln/device.hpp"
#include "numkiln/dtype.hpp"
#include "numkiln/shape.hpp"

namespace numkiln {

/// Joins texts, numbers, shapes, types and devices into a message, whatever the locale.
template <class... Pieces>
std::string concat(const Pieces&... pieces) {
  std::string text;
  const auto append = [&text]<class Piece>(const Piece& piece) {
    if constexpr (std::is_same_v<Piece, DType>) {
      text += name_of(piece);
    } else if constexpr (std::is_same_v<Piece, Shape> || std::is_same_v<Piece, Device>) {
      text += to_string(piece);
    } else if constexpr (std::is_integral_v<Piece> && !std::is_same_v<Piece, char>) {
      text += std::to_string(piece);
    } else if constexpr (std::is_floating_point_v<Piece>) {
      char digits[32];
      text.append(digits, std::to_chars(digits, std::end(digits), piece).ptr);
    } else {
      text += piece;
    }
  };
  (append(pieces), ...);
  return text;
}

/// The integer that `text` spells in full, if it spells one that fits.
template <class Integer>
std::optional<Integer> parse_integer(std::string_view text) {
  Integer value{};
  const char* const end = text.data() + text.size();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the end is passed too
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

}  // namespace numkiln
