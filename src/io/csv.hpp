#pragma once

#include "io/byte_source.hpp"
#include "io/fields.hpp"
#include "io/output.hpp"
#include "numkiln/array.hpp"

namespace numkiln::io {

/// A table of text with any separator, as float64.
Array read_csv(ByteSource& source, const Names& fields);

void write_csv(const Array& array, Output& output);
void write_tsv(const Array& array, Output& output);
/// With spaces between the numbers.
void write_txt(const Array& array, Output& output);

}  // namespace numkiln::io
