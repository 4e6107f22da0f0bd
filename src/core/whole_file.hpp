#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace numkiln {

/// These throw FileError.
std::string read_whole_file(const std::filesystem::path& path);
void write_whole_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace numkiln
