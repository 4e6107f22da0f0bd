#pragma once

#include "io/byte_source.hpp"
#include "io/fields.hpp"
#include "numkiln/array.hpp"

namespace numkiln::io {

/// A scan of the KITTI data set: x, y, z and intensity as float32, with no header.
Array read_kitti(ByteSource& source, const Names& fields);

}  // namespace numkiln::io
