#pragma once

#include <filesystem>

namespace numkiln::io {

/// Throws the FileError that `write` would for this name, so that a caller can fail before it
/// works.
void require_writable_format(const std::filesystem::path& path);

}  // namespace numkiln::io
