#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "io/text/cells.hpp"
#include "io/text/lines.hpp"

namespace numkiln::io {

/// An earlier one wins a tie, so that "1,5;2,5" is two numbers and "1 234\t5" is not three.
inline constexpr std::array kSeparators{';', '\t', '|', ',', kBlanks};

/// The separator that makes numbers of most of these lines.
char find_separator(std::span<const Lines> sample);

/// Two cells that may be one number, as "1,5" in "1,5, 2,5": no blank is at their comma, but one is
/// at another. `cells` are those of one line, split at commas.
std::optional<std::string_view> find_split_number(const Cells& cells, bool has_header);

}  // namespace numkiln::io
