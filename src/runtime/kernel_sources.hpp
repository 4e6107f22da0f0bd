#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace numkiln::runtime {

/// A file of device code. Both views end before a null character.
struct SourceFile {
  /// As it is included: "runtime/device/number.cuh".
  std::string_view name;
  std::string_view text;
};

/// The files that the build embedded in the library.
std::span<const SourceFile> embedded_sources();

/// The file `name` and all that it includes, directly or not.
std::vector<SourceFile> with_includes(std::string_view name, std::span<const SourceFile> files);

}  // namespace numkiln::runtime
