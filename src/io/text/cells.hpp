#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace numkiln::io {

/// As a separator, any run of spaces and tabs.
inline constexpr char kBlanks = ' ';

using Cells = std::vector<std::string_view>;

/// Fills `cells` with those of a line, without their quotes, the blanks around them, or a comment
/// after the last number. Returns false if a quote is not closed; it then stays in its cell.
bool split(std::string_view line, char separator, Cells& cells);

/// The same, less the empty cells at the end.
Cells filled_cells(std::string_view line, char separator);

/// The number of cells up to the last that is not empty.
std::size_t filled_count(std::span<const std::string_view> cells);

/// Tells cells that were written as empty from bare separators.
inline bool has_quote(std::string_view line) { return line.find('"') != std::string_view::npos; }

}  // namespace numkiln::io
