#pragma once

#include "io/byte_source.hpp"
#include "io/fields.hpp"
#include "numkiln/array.hpp"

namespace numkiln::io {

/// The Point Cloud Library's format. An organised cloud comes row by row, with its NaNs.
Array read_pcd(ByteSource& source, const Names& fields);

}  // namespace numkiln::io
