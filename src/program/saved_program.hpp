#pragma once

// The file that Program::save writes. docs/opencl-programs.md gives its format.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/opencl/module.hpp"

namespace numkiln::program {

struct SavedProgram {
  /// What made the binary. Only the platform must be the same to load it: a driver knows best which
  /// of its own binaries it takes.
  std::string platform;
  std::string device;
  std::string driver;
  /// For each kernel of which they are known.
  std::map<std::string, std::vector<opencl::Parameter>> parameters;
  std::string binary;
};

std::string encode(const SavedProgram& program);

/// Nothing if the bytes are something else, such as a driver's own binary. Throws ArgumentError,
/// with a bare complaint, if they are damaged or of a later version.
std::optional<SavedProgram> decode(std::string_view bytes);

}  // namespace numkiln::program
