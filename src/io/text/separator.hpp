#pragma once

#include <array>
#include <span>

#include "io/text/cells.hpp"
#include "io/text/lines.hpp"

namespace numkiln::io {

/// An earlier one wins a tie, so that "1,5;2,5" is two numbers and "1 234\t5" is not three.
inline constexpr std::array kSeparators{';', '\t', '|', ',', kBlanks};

/// The separator that makes numbers of most of these lines.
char find_separator(std::span<const Lines> sample);

}  // namespace numkiln::io
