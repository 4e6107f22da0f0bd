#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/numbers.hpp"

namespace numkiln::expression {

struct Token {
  enum class Kind : std::uint8_t { kNumber, kName, kSymbol, kEnd };

  Kind kind;
  std::string_view text;
  std::size_t position;
  WideNumber number{};
};

/// The tokens of a formula, as Python would read them. The last is the end.
std::vector<Token> tokenize(std::string_view text);

}  // namespace numkiln::expression
