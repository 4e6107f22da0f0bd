#pragma once

// The header of NumPy's .npy format: a magic string, a version, and a Python dictionary.

#include <string>

#include "io/byte_source.hpp"
#include "numkiln/dtype.hpp"
#include "numkiln/shape.hpp"

namespace numkiln::io {

struct NpyHeader {
  DType dtype = DType::kFloat32;
  Shape shape;
  bool column_major = false;
  bool foreign_byte_order = false;
};

/// Reads versions 1 to 3, and leaves `source` at the first element.
NpyHeader read_npy_header(ByteSource& source);

/// Version 1, for a row-major array in this machine's byte order.
std::string format_npy_header(DType dtype, const Shape& shape);

}  // namespace numkiln::io
