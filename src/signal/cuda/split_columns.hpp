#pragma once

// Long columns in two passes, so that a block holds enough of them to move whole sectors of memory.
// Every so many elements of a column form a strand. The first pass transforms the strands and
// applies the twiddles, and the second transforms across them.

#include <array>
#include <optional>

#include "signal/cuda/arguments.hpp"

namespace numkiln::signal {

/// The number of strands, if the length has such a factor and the shift can wait for the second
/// pass.
std::optional<int> count_strands(const RowArguments& columns);

/// `scratch` has room for all of the result.
std::array<RowArguments, 2> split_columns(const RowArguments& columns, int strands, void* scratch);

}  // namespace numkiln::signal
