#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <variant>

#include "numkiln/array.hpp"
#include "numkiln/io.hpp"
#include "numkiln/triplets.hpp"

namespace numkiln::io {

/// What a file holds.
using Stored = std::variant<Array, Triplets>;

/// As `read`, but a sparse file stays sparse.
Stored read_stored(const std::filesystem::path& path, const ReadOptions& options = {});

/// The ending that gives a name's format, such as ".mtx".
std::string ending_of(const std::filesystem::path& path);

/// Throws the FileError that `write` would for this name, so that a caller can fail before it
/// works.
void require_writable_format(const std::filesystem::path& path);

struct Outgoing {
  std::filesystem::path path;
  Stored contents;
};

/// As `write`, but no file appears until all are written.
void write_together(std::span<const Outgoing> files);

}  // namespace numkiln::io
