#pragma once

#include "io/byte_source.hpp"
#include "io/output.hpp"
#include "numkiln/array.hpp"

namespace numkiln::io {

/// Rows that each start with their length. T is float for fvecs, std::uint8_t for bvecs and
/// std::int32_t for ivecs.
template <class T>
Array read_vecs(ByteSource& source);

template <class T>
void write_vecs(const Array& array, Output& output);

}  // namespace numkiln::io
