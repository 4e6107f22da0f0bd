// Any file may end in .bin, and some scans have five numbers to a point, or doubles. Read as
// KITTI's, those would give wrong points, so the values must look like a scan's.

#include "io/kitti.hpp"

#include <cmath>

#include "core/text.hpp"
#include "io/byte_order.hpp"
#include "io/records.hpp"

namespace numkiln::io {
namespace {

constexpr std::int64_t kPointBytes = 16;

/// In a file of another layout, coordinates pass through every column, and some are negative.
void require_plausible(std::string_view points, const ByteSource& source) {
  constexpr float kLargest = 1e8F;
  // Integers and text give smaller ones.
  constexpr float kSmallest = 1e-30F;
  for (std::size_t at = 0; at < points.size(); at += sizeof(float)) {
    const auto value = load<float>(&points[at]);
    const bool is_intensity = (at + sizeof(float)) % kPointBytes == 0;
    const float size = is_intensity ? value : std::abs(value);
    if (std::isnan(value) || size == 0 || (size >= kSmallest && size <= kLargest)) continue;
    source.fail(concat("point ", at / kPointBytes, " has ",
                       is_intensity ? "an intensity" : "a coordinate", " of ", value,
                       ", so it is no KITTI scan, which has x, y, z and intensity as float32"));
  }
}

}  // namespace

Array read_kitti(ByteSource& source, const Names& fields) {
  if (source.remaining() % kPointBytes != 0) {
    source.fail(concat("its ", source.remaining(),
                       " bytes are no whole number of points, so it is cut ",
                       "off, or is no KITTI scan, which has x, y, z and intensity as float32"));
  }
  Element points{"point", source.remaining() / kPointBytes, {}};
  for (const char* const name : {"x", "y", "z", "intensity"}) {
    points.properties.push_back({name, DType::kFloat32});
  }
  const Columns columns = find_properties(points, fields, source);
  const std::string_view bytes = source.read_rest();
  require_plausible(bytes, source);
  return gather(columns_in(bytes.begin(), points, columns), points.count, std::endian::little,
                source);
}

}  // namespace numkiln::io
