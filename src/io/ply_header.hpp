#pragma once

#include <bit>
#include <optional>
#include <string_view>
#include <vector>

#include "io/records.hpp"
#include "io/text/lines.hpp"
#include "numkiln/dtype.hpp"

namespace numkiln::io {

struct PlyHeader {
  /// Text has none.
  std::optional<std::endian> byte_order;
  std::vector<Element> elements;
};

/// Leaves `lines` on the header's last line.
PlyHeader read_ply_header(Lines& lines);

/// PLY's name for a type, if it has the type.
std::optional<std::string_view> ply_name_of(DType dtype);

}  // namespace numkiln::io
