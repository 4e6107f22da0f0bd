#include <string>
#include <vector>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "io/mtx.hpp"
#include "numkiln/error.hpp"

namespace numkiln::io {
namespace {

constexpr std::string_view kFormat = "a Matrix Market file";

std::string banner(std::string_view form, DType dtype) {
  const std::string_view inexact = is_complex(dtype) ? "complex" : "real";
  return concat("%%MatrixMarket matrix ", form, " ", is_inexact(dtype) ? inexact : "integer",
                " general\n");
}

/// The array itself, or its real and imaginary parts. It is not empty.
std::vector<Rows> parts_of(const Array& array) {
  if (!is_complex(array.dtype())) return {Rows(array, kFormat)};
  Strides strides = array.strides();
  for (int axis = 0; axis < array.rank(); ++axis) {
    strides[axis] = array.shape()[axis] > 1 ? 2 * strides[axis] : 0;
  }
  const DType dtype = component_type(array.dtype());
  const auto part = [&](std::int64_t offset) {
    const void* const first = static_cast<const char*>(array.data()) + offset;
    return Rows(Array::borrow(first, dtype, array.shape(), {.strides = strides}), kFormat);
  };
  return {part(0), part(size_of(dtype))};
}

/// Ends the line.
void append_value(const std::vector<Rows>& parts, std::int64_t row, std::int64_t column,
                  std::string& line) {
  for (const Rows& part : parts) {
    // It could not be read back.
    if (part.dtype() == DType::kUInt64) static_cast<void>(part.exactly<std::int64_t>(row, column));
    part.append_text(row, column, line);
    line += &part == &parts.back() ? '\n' : ' ';
  }
}

}  // namespace

void write_mtx(const Array& array, Output& output) {
  if (array.rank() > 2) {
    throw ArgumentError(concat("write: ", kFormat, " holds a matrix, but the shape is ",
                               array.shape(), "; use .npy"));
  }
  Shape shape = array.shape();
  while (shape.size() < 2) shape.push_back(1);
  output.append(concat(banner("array", array.dtype()), shape[0], " ", shape[1], "\n"));
  if (array.size() == 0) return;
  const std::vector<Rows> parts = parts_of(array);
  std::string line;
  for (std::int64_t column = 0; column < shape[1]; ++column) {
    for (std::int64_t row = 0; row < shape[0]; ++row) {
      line.clear();
      append_value(parts, row, column, line);
      output.append(line);
    }
  }
}

void write_mtx_entries(const Triplets& triplets, Output& output) {
  begin_mtx_entries(triplets.shape, triplets.values.dtype(), triplets.values.size(), output);
  append_mtx_entries(triplets, output);
}

void begin_mtx_entries(const Shape& shape, DType dtype, std::int64_t count, Output& output) {
  output.append(concat(banner("coordinate", dtype), shape[0], " ", shape[1], " ", count, "\n"));
}

void append_mtx_entries(const Triplets& triplets, Output& output) {
  const auto& [shape, rows, columns, values] = triplets;
  const std::int64_t count = values.size();
  if (count == 0) return;
  const std::vector<Rows> parts = parts_of(values);
  std::string line;
  for (std::int64_t entry = 0; entry < count; ++entry) {
    line.clear();
    for (const Array* const indices : {&rows, &columns}) {
      line += std::to_string(indices->data<std::int64_t>()[entry] + 1);
      line += ' ';
    }
    append_value(parts, entry, 0, line);
    output.append(line);
  }
}

}  // namespace numkiln::io
