#pragma once

// The types of a kernel's parameters.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/opencl/module.hpp"

namespace numkiln::program {

/// One of OpenCL's numbers or vectors of them.
struct BuiltinType {
  DType dtype;
  unsigned lanes;
};

/// Of a value, or of what a pointer points to. Nothing for any other type, such as a struct.
std::optional<BuiltinType> builtin_type(const opencl::Parameter& parameter);

bool is_image_or_sampler(const opencl::Parameter& parameter);

/// Of a value, or of what a pointer points to; 0 if it is not known.
std::int64_t bytes_of(const opencl::Parameter& parameter);

/// A driver gives only the name of a typedef or struct. This builds the source again with a kernel
/// that tells what they are, and leaves them as they were if the compiler refuses that.
void resolve_types(std::vector<opencl::KernelInfo>& kernels, Device device, std::string_view source,
                   const std::string& options);

}  // namespace numkiln::program
