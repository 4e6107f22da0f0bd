#pragma once

// Matrix Market.

#include "io/byte_source.hpp"
#include "io/formats.hpp"
#include "io/output.hpp"

namespace numkiln::io {

/// Triplets for the coordinate form, else an array. A symmetry is expanded.
Stored read_mtx(ByteSource& source);

/// One of several equal runs.
struct Share {
  int index = 0;
  int count = 1;
};

/// The same, but it keeps only a share of the entries of the coordinate form, and maps the file if
/// it can. It checks them all.
Stored read_mtx_share(ByteSource& source, Share share);

/// In array form. A vector is one column.
void write_mtx(const Array& array, Output& output);

/// In coordinate form, entry by entry. The triplets have been checked.
void write_mtx_entries(const Triplets& triplets, Output& output);

// The same in steps, for entries that come in runs.
void begin_mtx_entries(const Shape& shape, DType dtype, std::int64_t count, Output& output);
void append_mtx_entries(const Triplets& triplets, Output& output);

}  // namespace numkiln::io
