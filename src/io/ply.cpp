// Every element is walked, not only the vertices: a file whose length disagrees with its header
// has lost or gained something, and its vertices may be shifted.

#include "io/ply.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "io/byte_order.hpp"
#include "io/ply_header.hpp"
#include "io/text/cells.hpp"
#include "io/text/encoding.hpp"
#include "io/text/number_reader.hpp"

namespace numkiln::io {
namespace {

/// Calls `visitor(T{})` for one of PLY's types. A double holds each of them exactly.
template <class Visitor>
decltype(auto) visit_ply_type(DType dtype, const Visitor& visitor) {
  switch (dtype) {
    case DType::kInt8: return visitor(std::int8_t{});
    case DType::kUInt8: return visitor(std::uint8_t{});
    case DType::kInt16: return visitor(std::int16_t{});
    case DType::kUInt16: return visitor(std::uint16_t{});
    case DType::kInt32: return visitor(std::int32_t{});
    case DType::kUInt32: return visitor(std::uint32_t{});
    case DType::kFloat32: return visitor(float{});
    default: return visitor(double{});
  }
}

std::string cut_off_at(const PlyElement& element, std::int64_t index) {
  return concat("the file is cut off: its header counts ", element.count, " of '",
                excerpt(element.name), "', but it holds ", index);
}

class BinaryBody {
 public:
  BinaryBody(const Lines& header_end, std::endian order)
      : rest_(header_end.rest()), order_(order), source_(header_end.source()) {}

  /// Sets the value of each property that is no list.
  void read(const PlyElement& element, std::int64_t index, std::span<double> values) {
    const auto take = [&](std::size_t bytes) {
      if (bytes > rest_.size()) source_.fail(cut_off_at(element, index));
      const char* const start = rest_.begin();
      rest_.remove_prefix(bytes);
      return start;
    };
    for (std::size_t at = 0; at < values.size(); ++at) {
      const PlyProperty& property = element.properties[at];
      values[at] = visit_ply_type(property.length_type.value_or(property.dtype), [&]<class T>(T) {
        return static_cast<double>(load<T>(take(sizeof(T)), order_));
      });
      if (!property.length_type) continue;
      if (values[at] < 0) {
        source_.fail(concat(excerpt(element.name), " ", index, " has a list of negative length"));
      }
      take(static_cast<std::size_t>(values[at]) * size_of(property.dtype));
    }
  }

  void finish() const {
    if (rest_.empty() || rest_ == "\n" || rest_ == "\r\n") return;
    source_.fail(concat(rest_.size(), " bytes follow the elements that its header counts"));
  }

 private:
  std::string_view rest_;
  std::endian order_;
  const ByteSource& source_;
};

class TextBody {
 public:
  explicit TextBody(const Lines& header_end) : lines_(header_end) {}

  /// Sets the value of each property that is no list.
  void read(const PlyElement& element, std::int64_t index, std::span<double> values) {
    if (!lines_.next_content()) lines_.fail(cut_off_at(element, index));
    split(lines_.text(), kBlanks, cells_);
    const auto fail = [&](std::string_view amount) {
      lines_.fail(concat("'", excerpt(lines_.text()), "' has too ", amount, " values for ",
                         excerpt(element.name), " ", index));
    };
    std::size_t cell = 0;
    for (std::size_t at = 0; at < values.size(); ++at) {
      const PlyProperty& property = element.properties[at];
      if (cell >= cells_.size()) fail("few");
      values[at] = number(cell++, property.length_type.value_or(property.dtype));
      if (!property.length_type) continue;
      if (values[at] < 0) lines_.fail("a list has a negative length");
      cell += static_cast<std::size_t>(values[at]);
    }
    if (cell != cells_.size()) fail(cell < cells_.size() ? "many" : "few");
  }

  void finish() {
    if (lines_.next_content()) lines_.fail("more follows the elements that the header counts");
    numbers_.require_certain_mark();
  }

 private:
  double number(std::size_t cell, DType dtype) {
    // Rounding to a double first could give another float.
    if (dtype == DType::kFloat32) return numbers_.read<float>(cells_[cell], lines_, cell);
    const auto value = numbers_.read<double>(cells_[cell], lines_, cell);
    if (!visit_ply_type(dtype, [&]<class T>(T) { return holds_exactly<T>(value); })) {
      lines_.fail(concat("cell ", cell + 1, ": '", excerpt(cells_[cell]), "' does not fit in the ",
                         dtype, " that the header names"));
    }
    return value;
  }

  Lines lines_;
  Cells cells_;
  NumberReader numbers_{kBlanks};
};

const PlyElement& find_vertices(const PlyHeader& header, const ByteSource& source) {
  const auto found = std::ranges::count(header.elements, "vertex", &PlyElement::name);
  if (found != 1) source.fail(concat("it must have one element 'vertex', but has ", found));
  return *std::ranges::find(header.elements, "vertex", &PlyElement::name);
}

Columns find_properties(const PlyElement& vertices, const Names& fields, const ByteSource& source) {
  Names names;
  for (const PlyProperty& property : vertices.properties) names.push_back(property.name);
  const Columns columns = find_fields(names, fields, source);
  for (const std::size_t column : columns) {
    if (!vertices.properties[column].length_type) continue;
    source.fail(concat("its property '", excerpt(names[column]), "' is a list, not a column"));
  }
  return columns;
}

void store(const Array& array, std::int64_t row, std::span<const double> values,
           const Columns& columns) {
  const auto store_as = [&]<class T>(T) {
    T* next = static_cast<T*>(array.mutable_data()) + row * columns.size();
    for (const std::size_t column : columns) *next++ = static_cast<T>(values[column]);
  };
  // uint32 promotes to it beside a signed type.
  if (array.dtype() == DType::kInt64) return store_as(std::int64_t{});
  visit_ply_type(array.dtype(), store_as);
}

template <class Body>
Array read_body(Body body, const PlyHeader& header, const Names& fields, const Lines& header_end) {
  const PlyElement& vertices = find_vertices(header, header_end.source());
  const Columns columns = find_properties(vertices, fields, header_end.source());
  DType dtype = vertices.properties[columns[0]].dtype;
  for (const std::size_t column : columns) {
    dtype = promote(dtype, vertices.properties[column].dtype);
  }
  // A value takes a byte at least, so a count beyond this fails before it has filled the array.
  const std::int64_t most = std::ssize(header_end.rest()) / std::ssize(vertices.properties);
  const Array array = Array::empty(dtype, {std::min(vertices.count, most), std::ssize(columns)});

  for (const PlyElement& element : header.elements) {
    std::vector<double> values(element.properties.size());
    for (std::int64_t index = 0; index < element.count && !values.empty(); ++index) {
      body.read(element, index, values);
      if (&element == &vertices) store(array, index, values, columns);
    }
  }
  body.finish();
  return array;
}

}  // namespace

Array read_ply(ByteSource& source, const Names& fields) {
  const std::string bytes = read_decoded(source);
  Lines lines(bytes, source);
  const PlyHeader header = read_ply_header(lines);
  if (!header.byte_order) return read_body(TextBody(lines), header, fields, lines);
  return read_body(BinaryBody(lines, *header.byte_order), header, fields, lines);
}

void write_ply(const Array& array, Output& output) {
  const Rows rows(array, "a PLY file");
  rows.require_points();
  output.append(
      concat("ply\nformat binary_little_endian 1.0\nelement vertex ", rows.count(), "\n"));
  for (const char axis : {'x', 'y', 'z'}) {
    output.append(
        concat("property ", ply_name_of(rows.dtype()).value_or("double"), " ", axis, "\n"));
  }
  output.append("end_header\n");
  visit_ply_type(rows.dtype(), [&]<class T>(T) {
    for (std::int64_t row = 0; row < rows.count(); ++row) {
      for (int axis = 0; axis < 3; ++axis) output.append_little_endian(rows.exactly<T>(row, axis));
    }
  });
}

}  // namespace numkiln::io
