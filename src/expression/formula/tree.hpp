#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/numbers.hpp"

namespace numkiln::expression {

struct Function;

inline constexpr std::size_t kMostCharacters = 16'384;
/// Of brackets inside brackets.
inline constexpr int kMostLevels = 256;

/// A call if it has a function, else a name if it has one, else a number.
struct Node {
  static constexpr int kNone = -1;

  /// In bytes from the start of the text.
  std::size_t position = 0;
  const Function* function = nullptr;
  std::array<int, 3> arguments{kNone, kNone, kNone};
  int name = kNone;
  WideNumber number{};
  /// Whether no name occurs in it.
  bool is_literal = false;
};

struct Name {
  std::string text;
  /// Of its first use.
  std::size_t position;
};

/// Each node follows its arguments, and the last is the root. So nothing needs to recurse.
struct Tree {
  std::string text;
  std::vector<Node> nodes;
  std::vector<Name> names;
};

/// Throws ArgumentError, with the position, for a mistake.
Tree parse(std::string_view text);

}  // namespace numkiln::expression
