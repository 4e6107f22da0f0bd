#pragma once

#include "io/byte_source.hpp"
#include "io/fields.hpp"
#include "numkiln/array.hpp"

namespace numkiln::io {

/// LAS 1.0 to 1.4 with point formats 0 to 10, as float64.
Array read_las(ByteSource& source, const Names& fields);

}  // namespace numkiln::io
