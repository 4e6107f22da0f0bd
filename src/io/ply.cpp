// Every element is walked, not only the vertices: a file whose length disagrees with its header
// has lost or gained something, and its vertices may be shifted.

#include "io/ply.hpp"

#include <algorithm>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "io/byte_order.hpp"
#include "io/ply_header.hpp"
#include "io/text/encoding.hpp"
#include "io/text/record_reader.hpp"

namespace numkiln::io {
namespace {

/// Calls `visitor(T{})` for one of PLY's types.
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

/// Reads records from the bytes after the header, as RecordReader does from text.
class BinaryReader {
 public:
  BinaryReader(const Lines& header_end, std::endian order)
      : rest_(header_end.rest()), order_(order), source_(header_end.source()) {}

  /// In the file's byte order, and without their lists.
  Array read(const Element& element) {
    const std::int64_t bytes = element.record_bytes();
    const auto lists = std::ranges::count_if(
        element.properties, [](const Property& each) { return each.length_type.has_value(); });
    if (bytes + lists == 0) return {};
    const std::int64_t most = std::ssize(rest_) / (bytes + lists);
    if (element.count > most)
      source_.fail(concat(element.cut_off_at(most), lists > 0 ? " at most" : ""));
    if (lists == 0) {
      return Array::borrow(take(element.count * bytes, element, 0), DType::kUInt8,
                           {element.count, bytes});
    }
    const Array records = source_.allocate(DType::kUInt8, {element.count, bytes});
    char* next = static_cast<char*>(records.mutable_data());
    for (std::int64_t index = 0; index < element.count; ++index) {
      for (const Property& property : element.properties) {
        const std::int64_t size = size_of(property.dtype);
        if (property.length_type) {
          take(take_length(*property.length_type, element, index) * size, element, index);
        } else {
          next = std::copy_n(take(size, element, index), size, next);
        }
      }
    }
    return records;
  }

  void finish() const { require_end(rest_, source_); }

 private:
  const char* take(std::int64_t bytes, const Element& element, std::int64_t index) {
    if (bytes > std::ssize(rest_)) source_.fail(element.cut_off_at(index));
    const char* const start = rest_.begin();
    rest_.remove_prefix(bytes);
    return start;
  }

  std::int64_t take_length(DType dtype, const Element& element, std::int64_t index) {
    const std::int64_t length = visit_ply_type(dtype, [&]<class T>(T) {
      return static_cast<std::int64_t>(load<T>(take(sizeof(T), element, index), order_));
    });
    if (length >= 0) return length;
    source_.fail(concat(excerpt(element.name), " ", index, " has a list of negative length"));
  }

  std::string_view rest_;
  std::endian order_;
  const ByteSource& source_;
};

const Element& find_vertices(const PlyHeader& header, const ByteSource& source) {
  const auto found = std::ranges::count(header.elements, "vertex", &Element::name);
  if (found != 1) source.fail(concat("it must have one element 'vertex', but has ", found));
  return *std::ranges::find(header.elements, "vertex", &Element::name);
}

template <class Reader>
Array read_body(Reader reader, const PlyHeader& header, const Names& fields,
                const ByteSource& source) {
  const Element& vertices = find_vertices(header, source);
  const Columns columns = find_properties(vertices, fields, source);
  Array records;
  for (const Element& element : header.elements) {
    const Array found = reader.read(element);
    if (&element == &vertices) records = found;
  }
  reader.finish();
  return gather(columns_in(static_cast<const char*>(records.data()), vertices, columns),
                vertices.count, header.byte_order.value_or(std::endian::native), source);
}

}  // namespace

Array read_ply(ByteSource& source, const Names& fields) {
  Lines lines(read_decoded(source), source);
  const PlyHeader header = read_ply_header(lines);
  if (!header.byte_order) return read_body(RecordReader(lines), header, fields, source);
  return read_body(BinaryReader(lines, *header.byte_order), header, fields, source);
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
