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
  /// The name of the OpenCL platform whose binary this is.
  std::string platform;
  /// For each kernel of which they are known.
  std::map<std::string, std::vector<opencl::Parameter>> parameters;
  std::string binary;
};

std::string encode(const SavedProgram& program);

/// Nothing if the bytes are something else, such as a driver's own binary. Throws ArgumentError,
/// with a bare complaint, if they are damaged or of a later version.
std::optional<SavedProgram> decode(std::string_view bytes);

}  // namespace numkiln::program
