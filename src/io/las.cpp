// The offsets are those of the ASPRS LAS specification, and the names of fields those of laspy.

#include "io/las.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "io/byte_order.hpp"

namespace numkiln::io {
namespace {

/// Where the parts of a point's record start; 0 if the format lacks one.
struct PointFormat {
  int bytes;
  int time;
  int color;
  int infrared;
};

constexpr std::array<PointFormat, 11> kPointFormats{{{20, 0, 0, 0},
                                                     {28, 20, 0, 0},
                                                     {26, 0, 20, 0},
                                                     {34, 20, 28, 0},
                                                     {57, 20, 0, 0},
                                                     {63, 20, 28, 0},
                                                     {30, 22, 0, 0},
                                                     {36, 22, 30, 0},
                                                     {38, 22, 30, 36},
                                                     {59, 22, 0, 0},
                                                     {67, 22, 30, 36}}};
constexpr std::size_t kFirstExtendedFormat = 6;

struct Header {
  std::size_t point_format = 0;
  std::int64_t record_bytes = 0;
  std::int64_t count = 0;
  std::array<double, 3> scales{};
  std::array<double, 3> offsets{};
};

/// The public header block, as far as this version defines it.
class HeaderBytes {
 public:
  explicit HeaderBytes(ByteSource& source) {
    constexpr std::array<std::int64_t, 5> kBytesByVersion{227, 227, 227, 235, 375};
    bytes_ = source.read_text(4, "the signature");
    if (bytes_ != "LASF") source.fail("it does not start with LASF, as a LAS file does");
    bytes_ += source.read_text(kBytesByVersion[0] - size(), "the header");
    if (at<std::uint8_t>(24) != 1 || minor_version() >= std::ssize(kBytesByVersion)) {
      source.fail(concat("its LAS version must be 1.0 to 1.4, but is ", at<std::uint8_t>(24), ".",
                         minor_version()));
    }
    // Some writers of 1.3 leave out its one new field.
    if (minor_version() == 3 && at<std::uint16_t>(94) < kBytesByVersion[3]) return;
    bytes_ += source.read_text(kBytesByVersion[minor_version()] - size(), "the header");
  }

  [[nodiscard]] std::int64_t size() const { return std::ssize(bytes_); }
  [[nodiscard]] int minor_version() const { return at<std::uint8_t>(25); }
  /// A field of a later version is 0.
  template <class T>
  [[nodiscard]] T at(std::size_t offset) const {
    return offset < bytes_.size() ? load<T>(&bytes_[offset]) : 0;
  }

 private:
  std::string bytes_;
};

std::uint64_t point_count(const HeaderBytes& bytes, const ByteSource& source) {
  const std::uint64_t legacy = bytes.at<std::uint32_t>(107);
  const auto wide = bytes.at<std::uint64_t>(247);
  if (legacy != 0 && wide != 0 && legacy != wide) {
    source.fail(concat("its header counts both ", legacy, " and ", wide, " points"));
  }
  return std::max(legacy, wide);
}

/// The points end with the file, or where the waveforms or the extended records start.
std::uint64_t end_of_points(const HeaderBytes& bytes, std::uint64_t file_bytes,
                            const ByteSource& source) {
  constexpr unsigned kExternalWaveforms = 4;
  const std::uint64_t waveforms =
      (bytes.at<std::uint16_t>(6) & kExternalWaveforms) == 0 ? bytes.at<std::uint64_t>(227) : 0;
  const std::uint64_t records = bytes.at<std::uint32_t>(243) > 0 ? bytes.at<std::uint64_t>(235) : 0;
  std::uint64_t end = file_bytes;
  for (const std::uint64_t start : {waveforms, records}) {
    if (start > file_bytes) {
      source.fail(concat("the file is cut off: it has ", file_bytes,
                         " bytes, but its header points to byte ", start));
    }
    if (start != 0) end = std::min(end, start);
  }
  return end;
}

/// Leaves `source` at the first point.
Header read_header(ByteSource& source) {
  constexpr unsigned kCompressed = 0xC0;
  const std::uint64_t file_bytes = source.remaining();
  const HeaderBytes bytes(source);
  Header header{bytes.at<std::uint8_t>(104), bytes.at<std::uint16_t>(105)};
  if ((header.point_format & kCompressed) != 0) {
    source.fail("its points are compressed as LAZ; unpack them to LAS first, as laszip does");
  }
  if (header.point_format >= kPointFormats.size()) {
    source.fail(concat("its point format must be 0 to 10, but is ", header.point_format));
  }
  if (const int least = kPointFormats[header.point_format].bytes; header.record_bytes < least) {
    source.fail(concat("a point of format ", header.point_format, " takes ", least,
                       " bytes, but its header says ", header.record_bytes));
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    header.scales[axis] = bytes.at<double>(131 + 8 * axis);
    header.offsets[axis] = bytes.at<double>(155 + 8 * axis);
    if (!std::isnormal(header.scales[axis]) || !std::isfinite(header.offsets[axis])) {
      source.fail(concat("the scale or the offset of ", "xyz"[axis], " is damaged"));
    }
  }

  const std::int64_t start = bytes.at<std::uint32_t>(96);
  if (start < bytes.size()) {
    source.fail(concat("its points start at byte ", start, ", which is inside its header"));
  }
  source.read_text(start - bytes.size(), "what precedes the points");
  const auto end = static_cast<std::int64_t>(end_of_points(bytes, file_bytes, source));
  header.count = std::max<std::int64_t>(end - start, 0) / header.record_bytes;
  const std::uint64_t claimed = point_count(bytes, source);
  if (std::cmp_not_equal(claimed, header.count)) {
    source.fail(concat(std::cmp_greater(claimed, header.count) ? "the file is cut off: " : "",
                       "its header counts ", claimed, " points, but it holds ", header.count));
  }
  return header;
}

struct Field {
  std::string_view name;
  double (*decode)(const char*);
  int position;
  double scale = 1;
  double offset = 0;
};

template <class T>
double whole(const char* address) {
  return load<T>(address);
}

template <unsigned First, unsigned Count>
double bits(const char* address) {
  return (load<std::uint8_t>(address) >> First) & ((1U << Count) - 1);
}

std::vector<Field> fields_of(const Header& header) {
  constexpr double kDegreesPerStep = 0.006;
  std::vector<Field> fields{{"x", whole<std::int32_t>, 0, header.scales[0], header.offsets[0]},
                            {"y", whole<std::int32_t>, 4, header.scales[1], header.offsets[1]},
                            {"z", whole<std::int32_t>, 8, header.scales[2], header.offsets[2]},
                            {"intensity", whole<std::uint16_t>, 12},
                            {"user_data", whole<std::uint8_t>, 17}};
  if (header.point_format < kFirstExtendedFormat) {
    fields.insert(fields.end(), {{"return_number", bits<0, 3>, 14},
                                 {"number_of_returns", bits<3, 3>, 14},
                                 {"scan_direction_flag", bits<6, 1>, 14},
                                 {"edge_of_flight_line", bits<7, 1>, 14},
                                 {"classification", bits<0, 5>, 15},
                                 {"synthetic", bits<5, 1>, 15},
                                 {"key_point", bits<6, 1>, 15},
                                 {"withheld", bits<7, 1>, 15},
                                 {"scan_angle", whole<std::int8_t>, 16},
                                 {"point_source_id", whole<std::uint16_t>, 18}});
  } else {
    fields.insert(fields.end(), {{"return_number", bits<0, 4>, 14},
                                 {"number_of_returns", bits<4, 4>, 14},
                                 {"synthetic", bits<0, 1>, 15},
                                 {"key_point", bits<1, 1>, 15},
                                 {"withheld", bits<2, 1>, 15},
                                 {"overlap", bits<3, 1>, 15},
                                 {"scanner_channel", bits<4, 2>, 15},
                                 {"scan_direction_flag", bits<6, 1>, 15},
                                 {"edge_of_flight_line", bits<7, 1>, 15},
                                 {"classification", whole<std::uint8_t>, 16},
                                 {"scan_angle", whole<std::int16_t>, 18, kDegreesPerStep},
                                 {"point_source_id", whole<std::uint16_t>, 20}});
  }
  const PointFormat& format = kPointFormats[header.point_format];
  if (format.time != 0) fields.push_back({"gps_time", whole<double>, format.time});
  if (format.color != 0) {
    fields.insert(fields.end(), {{"red", whole<std::uint16_t>, format.color},
                                 {"green", whole<std::uint16_t>, format.color + 2},
                                 {"blue", whole<std::uint16_t>, format.color + 4}});
  }
  if (format.infrared != 0) fields.push_back({"nir", whole<std::uint16_t>, format.infrared});
  return fields;
}

}  // namespace

Array read_las(ByteSource& source, const Names& fields) {
  const Header header = read_header(source);
  const std::vector<Field> present = fields_of(header);
  Names names;
  for (const Field& field : present) names.emplace_back(field.name);
  const Columns columns = find_fields(names, fields, source);

  const Array array = source.allocate(DType::kFloat64, {header.count, std::ssize(columns)});
  auto* next = array.mutable_data<double>();
  const std::int64_t step = kMiB / header.record_bytes;
  for (std::int64_t done = 0; done < header.count; done += step) {
    const std::string records =
        source.read_text(std::min(step, header.count - done) * header.record_bytes, "the points");
    for (std::size_t at = 0; at < records.size(); at += header.record_bytes) {
      for (const std::size_t column : columns) {
        const Field& field = present[column];
        *next++ = field.decode(&records[at + field.position]) * field.scale + field.offset;
      }
    }
  }
  return array;
}

}  // namespace numkiln::io
