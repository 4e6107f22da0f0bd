#pragma once

#include <string_view>

#include "core/function_ref.hpp"
#include "io/byte_source.hpp"
#include "numkiln/array.hpp"

namespace numkiln::io {

/// A file in Fortran order gives a column-major array.
Array read_npy(ByteSource& source);

/// Hands the file's bytes to `sink`, piece by piece. The array must be on the CPU.
void write_npy(const Array& array, FunctionRef<void(std::string_view)> sink);

}  // namespace numkiln::io
