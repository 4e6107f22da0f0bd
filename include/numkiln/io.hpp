#pragma once

#include <filesystem>

#include "numkiln/array.hpp"
#include "numkiln/export.hpp"

namespace numkiln {

/// Reads an array to the CPU. The name's ending gives the format: `.npy`.
NUMKILN_API Array read(const std::filesystem::path& path);

/// Writes an array that is on the CPU. The file appears whole or not at all.
NUMKILN_API void write(const std::filesystem::path& path, const Array& array);

}  // namespace numkiln
