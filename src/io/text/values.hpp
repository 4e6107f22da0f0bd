#pragma once

// Tells the cells of a row from labels and names.

#include <string_view>

namespace numkiln::io {

/// A number, or what programs write for a missing one.
bool is_value(std::string_view cell);

/// Also true for an empty cell, 1.2.3, (5), l.5 and Fortran's ****, but not for a name such as x1.
bool resembles_value(std::string_view cell);

/// Any text that is no value.
bool is_label(std::string_view cell);

}  // namespace numkiln::io
