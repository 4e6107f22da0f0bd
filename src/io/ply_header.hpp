#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/lines.hpp"
#include "numkiln/dtype.hpp"

namespace numkiln::io {

struct PlyProperty {
  std::string name;
  DType dtype;
  /// Only a list has one.
  std::optional<DType> length_type;
};

struct PlyElement {
  std::string name;
  std::int64_t count;
  std::vector<PlyProperty> properties;
};

struct PlyHeader {
  /// Text has none.
  std::optional<std::endian> byte_order;
  std::vector<PlyElement> elements;
};

/// Leaves `lines` on the header's last line.
PlyHeader read_ply_header(Lines& lines);

/// PLY's name for a type, if it has the type.
std::optional<std::string_view> ply_name_of(DType dtype);

}  // namespace numkiln::io
