#pragma once

#include <filesystem>
#include <span>

#include "numkiln/array.hpp"

namespace numkiln::io {

/// Throws the FileError that `write` would for this name, so that a caller can fail before it
/// works.
void require_writable_format(const std::filesystem::path& path);

struct Outgoing {
  std::filesystem::path path;
  Array array;
};

/// As `write`, but no file appears until all are written.
void write_together(std::span<const Outgoing> files);

}  // namespace numkiln::io
