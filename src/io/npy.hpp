#pragma once

#include "io/byte_source.hpp"
#include "io/output.hpp"
#include "numkiln/array.hpp"

namespace numkiln::io {

/// A file in Fortran order gives a column-major array.
Array read_npy(ByteSource& source);

void write_npy(const Array& array, Output& output);

}  // namespace numkiln::io
