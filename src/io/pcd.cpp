#include "io/pcd.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "io/byte_order.hpp"
#include "io/lzf.hpp"
#include "io/pcd_header.hpp"
#include "io/text/encoding.hpp"
#include "io/text/record_reader.hpp"

namespace numkiln::io {
namespace {

/// PCL adds up to a page of zeros.
void require_only_padding(std::string_view rest, const ByteSource& source) {
  constexpr std::int64_t kLargestPage = 64 * kKiB;
  if (std::ssize(rest) > kLargestPage || rest.find_first_not_of('\0') != std::string_view::npos)
    require_end(rest, source);
}

Array read_text(const Lines& header_end, const Element& points, const Columns& columns) {
  RecordReader reader(header_end);
  const Array records = reader.read(points);
  reader.finish();
  return gather(columns_in(static_cast<const char*>(records.data()), points, columns), points.count,
                std::endian::native, header_end.source());
}

Array read_binary(std::string_view body, const Element& points, const Columns& columns,
                  const ByteSource& source) {
  const std::int64_t found = std::ssize(body) / points.record_bytes();
  if (found < points.count) source.fail(points.cut_off_at(found));
  require_only_padding(body.substr(points.count * points.record_bytes()), source);
  return gather(columns_in(body.begin(), points, columns), points.count, std::endian::little,
                source);
}

/// Each field lies in one piece, with the numbers of a point side by side.
std::vector<StoredColumn> columns_by_field(const char* next, const PcdHeader& header,
                                           bool has_padding) {
  std::vector<StoredColumn> stored;
  for (const std::size_t count : header.counts) {
    if (count == 0) continue;
    const Property& field = header.points.properties[stored.size()];
    const std::int64_t size = size_of(field.dtype);
    const std::int64_t step =
        has_padding || !field.name.empty() ? size * static_cast<std::int64_t>(count) : 0;
    for (std::size_t index = 0; index < count; ++index) {
      stored.push_back(
          {field.dtype, step * header.points.count > 0 ? next + index * size : next, step});
    }
    next += step * header.points.count;
  }
  return stored;
}

Array read_compressed(std::string_view body, const PcdHeader& header, const Columns& columns,
                      const ByteSource& source) {
  constexpr std::size_t kSizesBytes = 8;
  const Element& points = header.points;
  if (body.size() < kSizesBytes) source.fail("the file is cut off before its compressed data");
  const std::int64_t packed_bytes = load<std::uint32_t>(body.begin());
  const std::int64_t bytes = load<std::uint32_t>(body.begin() + kSizesBytes / 2);
  body.remove_prefix(kSizesBytes);
  if (packed_bytes > std::ssize(body)) {
    source.fail(concat("the file is cut off: its compressed data takes ", packed_bytes,
                       " bytes, but only ", body.size(), " are left"));
  }
  require_only_padding(body.substr(packed_bytes), source);

  // Writers differ in whether they compress the padding too.
  std::int64_t named_bytes = 0;
  for (const Property& each : points.properties)
    named_bytes += each.name.empty() ? 0 : size_of(each.dtype);
  const auto fills = [&](std::int64_t record) {
    return points.count <= bytes && points.count * record == bytes;
  };
  if (!fills(points.record_bytes()) && !fills(named_bytes)) {
    source.fail(concat("its header counts ", points.count, " points of ", named_bytes,
                       " bytes, but its data unpacks to ", bytes));
  }
  constexpr std::string_view kDamaged = "its compressed data is damaged";
  if (bytes > kMostLzfGrowth * packed_bytes) source.fail(kDamaged);
  const Array unpacked = source.allocate(DType::kUInt8, {bytes});
  const std::span room(static_cast<char*>(unpacked.mutable_data()), bytes);
  if (!unpack_lzf(body.substr(0, packed_bytes), room)) source.fail(kDamaged);

  const std::vector<StoredColumn> all =
      columns_by_field(room.data(), header, fills(points.record_bytes()));
  std::vector<StoredColumn> chosen;
  for (const std::size_t column : columns) chosen.push_back(all[column]);
  return gather(chosen, points.count, std::endian::little, source);
}

}  // namespace

Array read_pcd(ByteSource& source, const Names& fields) {
  Lines lines(read_decoded(source), source);
  const PcdHeader header = read_pcd_header(lines);
  const Columns columns = find_properties(header.points, fields, source);
  switch (header.form) {
    case PcdHeader::Form::kText: return read_text(lines, header.points, columns);
    case PcdHeader::Form::kBinary: return read_binary(lines.rest(), header.points, columns, source);
    default: return read_compressed(lines.rest(), header, columns, source);
  }
}

}  // namespace numkiln::io
