#pragma once

// Small files of each format.

#include "io/file_test.hpp"

namespace numkiln::testing {

inline std::string ply_header(const std::string& format) {
  return concat("ply\nformat ", format, " 1.0\nelement vertex 2\nproperty float x\n",
                "property float y\nproperty float z\nelement face 1\n",
                "property list uchar int corners\nend_header\n");
}
inline std::string binary_ply() {
  return ply_header("binary_little_endian") + little(1.F, 2.F, 3.F, 4.F, 5.F, 6.F, '\2', 0, 1);
}
inline std::string text_ply() { return ply_header("ascii") + "1.5 2 3\n4 5 6\n2 0 1"; }
inline std::string atoms() { return "2\nProperties=species:S:1:pos:R:3\nO 1.5 2 3\nH 4 5 6"; }
inline std::string entries() {
  return "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1.5\n3 3 2";
}
inline std::string columns() {
  return "%%MatrixMarket matrix array complex hermitian\n2 2\n1 0\n2 3\n4 0";
}
inline std::string vectors() { return little(2, 1, 2, 2, 3, 4, 2, 5, 6); }

using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U64 = std::uint64_t;

inline bool is_one_of(int format, std::initializer_list<int> formats) {
  return std::ranges::find(formats, format) != formats.end();
}
inline bool has_time(int format) { return !is_one_of(format, {0, 2}); }
inline bool has_color(int format) { return is_one_of(format, {2, 3, 5, 7, 8, 10}); }
inline bool has_infrared(int format) { return is_one_of(format, {8, 10}); }

/// Return 2 of 3, class 9, withheld, at -30 degrees.
inline std::string las_record(int format, int x) {
  std::string bytes = little(x, -8, 3, U16{50000});
  bytes += format < 6 ? little(U8{0b01'011'010}, U8{0b100'01001}, std::int8_t{-30}, U8{77})
                      : little(U8{0x32}, U8{0b0110'0100}, U8{9}, U8{77}, std::int16_t{-5000});
  bytes += little(U16{600});
  if (has_time(format)) bytes += little(123456.75);
  if (has_color(format)) bytes += little(U16{1000}, U16{2000}, U16{3000});
  if (has_infrared(format)) bytes += little(U16{4000});
  if (is_one_of(format, {4, 5, 9, 10})) bytes += std::string(29, 'w');
  return bytes;
}

inline std::string with(std::string file, std::size_t offset, const std::string& bytes) {
  return file.replace(offset, bytes.size(), bytes);
}

inline std::string las_file(int minor, int format, const std::string& extra_bytes = "") {
  const std::string first = las_record(format, 1) + extra_bytes;
  const int header_bytes = std::array{227, 227, 227, 235, 375}[minor];
  std::string file = with(std::string(header_bytes, '\0') + "gap", 0, "LASF");
  file = with(file, 24, little(U8{1}, static_cast<U8>(minor)));
  file = with(file, 94,
              little(static_cast<U16>(header_bytes), header_bytes + 3, 0, static_cast<U8>(format),
                     static_cast<U16>(first.size()), format < 6 ? 2 : 0));
  file = with(file, 131, little(0.125, 0.25, 0.5, 4e9, 10.0, -1.0));
  if (minor == 4) file = with(file, 247, little(U64{2}));
  return file + first + las_record(format, -2) + extra_bytes;
}

inline constexpr std::string_view kPcdFields = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\n";

inline std::string pcd_header(std::string_view fields, int points, std::string_view form) {
  return concat("# .PCD v0.7\nVERSION 0.7\n", fields, "WIDTH 1\nHEIGHT ", points,
                "\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS ", points, "\nDATA ", form, "\n");
}

inline std::string with_sizes(const std::string& packed, std::size_t bytes) {
  return little(static_cast<std::uint32_t>(packed.size()), static_cast<std::uint32_t>(bytes)) +
         packed;
}

/// LZF with no repeats.
inline std::string pcd_compressed(const std::string& bytes) {
  std::string packed;
  for (std::size_t at = 0; at < bytes.size(); at += 32) {
    const std::string run = bytes.substr(at, 32);
    packed += static_cast<char>(run.size() - 1) + run;
  }
  return with_sizes(packed, bytes.size());
}

}  // namespace numkiln::testing
