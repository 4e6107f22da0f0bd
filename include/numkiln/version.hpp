#pragma once

#include <string_view>

#include "numkiln/export.hpp"

namespace numkiln {

/// The version of the library that is running, as "major.minor.patch".
NUMKILN_API std::string_view version();

}  // namespace numkiln
