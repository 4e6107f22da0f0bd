#pragma once

#include "io/byte_source.hpp"
#include "io/fields.hpp"
#include "io/output.hpp"
#include "numkiln/array.hpp"

namespace numkiln::io {

/// The vertices, in the type that their properties promote to.
Array read_ply(ByteSource& source, const Names& fields);

/// Binary and little-endian.
void write_ply(const Array& array, Output& output);

}  // namespace numkiln::io
