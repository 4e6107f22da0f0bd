#pragma once

#include <cstdint>
#include <string_view>

#include "numkiln/sar.hpp"

namespace numkiln::sar {

/// As Python and the command spell it.
Window parse_window(std::string_view name);
std::string_view name_of(Window window);

/// Weight `index` of `count`.
double weight_of(Window window, std::int64_t index, std::int64_t count);

}  // namespace numkiln::sar
