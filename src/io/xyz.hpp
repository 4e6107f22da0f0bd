#pragma once

#include "io/byte_source.hpp"
#include "io/fields.hpp"
#include "io/output.hpp"
#include "numkiln/array.hpp"

namespace numkiln::io {

/// A table of points, or one frame of chemistry's XYZ, plain or extended. It gives float64.
Array read_xyz(ByteSource& source, const Names& fields);

/// As a table of points.
void write_xyz(const Array& array, Output& output);

}  // namespace numkiln::io
