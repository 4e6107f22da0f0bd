#pragma once

// Messages that show where a formula is wrong.

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "numkiln/error.hpp"

namespace numkiln::expression {

/// "evaluate: at position 5, `complaint`", then the text around that byte with a mark under it.
std::string show_mistake(std::string_view text, std::size_t position, std::string_view complaint);

/// In quotation marks, and cut short if it is long.
std::string in_quotes(std::string_view word);

/// "; the nearest known `what` is 'x'", by edit distance.
std::string suggest(std::string_view what, std::string_view unknown,
                    std::span<const std::string_view> known);

/// The characters in UTF-8 text.
std::size_t count_characters(std::string_view text);

/// Runs `work`, and adds the place to the bare complaint of an ArgumentError or DTypeError from it.
template <class Work>
decltype(auto) at_position(std::string_view text, std::size_t position, const Work& work) {
  try {
    return work();
  } catch (const ArgumentError& error) {
    throw ArgumentError(show_mistake(text, position, error.what()));
  } catch (const DTypeError& error) {
    throw DTypeError(show_mistake(text, position, error.what()));
  }
}

}  // namespace numkiln::expression
