#include <cstdint>

#include "io/file_test.hpp"

namespace numkiln::testing {
namespace {

using Las = FileTest;
using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U64 = std::uint64_t;

bool is_one_of(int format, std::initializer_list<int> formats) {
  return std::ranges::find(formats, format) != formats.end();
}
bool has_time(int format) { return !is_one_of(format, {0, 2}); }
bool has_color(int format) { return is_one_of(format, {2, 3, 5, 7, 8, 10}); }
bool has_infrared(int format) { return is_one_of(format, {8, 10}); }

/// Return 2 of 3, class 9, withheld, at -30 degrees.
std::string record(int format, int x) {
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

std::string with(std::string file, std::size_t offset, const std::string& bytes) {
  return file.replace(offset, bytes.size(), bytes);
}

std::string las_file(int minor, int format, const std::string& extra_bytes = "") {
  const std::string first = record(format, 1) + extra_bytes;
  const int header_bytes = std::array{227, 227, 227, 235, 375}[minor];
  std::string file = with(std::string(header_bytes, '\0') + "gap", 0, "LASF");
  file = with(file, 24, little(U8{1}, static_cast<U8>(minor)));
  file = with(file, 94,
              little(static_cast<U16>(header_bytes), header_bytes + 3, 0, static_cast<U8>(format),
                     static_cast<U16>(first.size()), format < 6 ? 2 : 0));
  file = with(file, 131, little(0.125, 0.25, 0.5, 4e9, 10.0, -1.0));
  if (minor == 4) file = with(file, 247, little(U64{2}));
  return file + first + record(format, -2) + extra_bytes;
}

Array points() { return doubles({2, 3}, {4e9 + 0.125, 8, 0.5, 4e9 - 0.25, 8, 0.5}); }

TEST_F(Las, EveryVersionAndFormatIsRead) {
  for (int minor = 0; minor <= 4; ++minor) {
    for (int format = 0; format <= std::array{1, 1, 3, 5, 10}[minor]; ++format) {
      const std::string file = las_file(minor, format);
      expect_same("a.las", {file, las_file(minor, format, "extra")}, points());
      const auto expect_field = [&](const std::string& name, bool present, double value) {
        if (!present) return expect_refused("a.las", {{file, "no field"}}, {name});
        expect_same("a.las", {file}, doubles({2, 1}, {value, value}), {name});
      };
      expect_field("intensity", true, 50000);
      expect_field("return_number", true, 2);
      expect_field("number_of_returns", true, 3);
      expect_field("scan_direction_flag", true, 1);
      expect_field("classification", true, 9);
      expect_field("withheld", true, 1);
      expect_field("synthetic", true, 0);
      expect_field("scan_angle", true, -30);
      expect_field("user_data", true, 77);
      expect_field("point_source_id", true, 600);
      expect_field("scanner_channel", format >= 6, 2);
      expect_field("gps_time", has_time(format), 123456.75);
      expect_field("blue", has_color(format), 3000);
      expect_field("nir", has_infrared(format), 4000);
    }
  }
}

TEST_F(Las, WhatFollowsThePointsIsNoPoint) {
  const std::string more(200, 'm');
  const std::string waves = las_file(3, 4);
  const std::string records = las_file(4, 6);
  expect_same("a.las",
              {with(waves, 227, little(U64{waves.size()})) + more,
               with(records, 235, little(U64{records.size()}, 1)) + more, gzipped(records)},
              points());
}

TEST_F(Las, EachFaultIsNamed) {
  const std::string file = las_file(4, 1);
  const std::string old = las_file(2, 0);
  expect_refused("a.las", {{"~Version information", "does not start with LASF"},
                           {with(file, 24, "\2"), "must be 1.0 to 1.4, but is 2.4"},
                           {with(file, 104, "\x81"), "compressed as LAZ"},
                           {with(file, 104, "\x0B"), "must be 0 to 10, but is 11"},
                           {with(file, 105, little(U16{27})), "takes 28 bytes"},
                           {with(file, 96, little(100)), "inside its header"},
                           {with(file, 139, little(0.0)), "the scale or the offset of y"},
                           {with(file, 107, little(1)), "both 1 and 2 points"},
                           {with(file, 235, little(U64{9999}, 1)), "points to byte 9999"},
                           {with(las_file(4, 6), 247, little(~U64{0})), "cut off"},
                           {with(old, 107, little(3)), "counts 3 points, but it holds 2"},
                           {with(old, 107, little(0)), "counts 0 points, but it holds 2"}});
  expect_refused("a.LAZ", {{file, "LAZ is compressed"}});
  for (std::size_t length = 1; length < file.size(); ++length) {
    expect_refused("a.las", {{file.substr(0, length), "cut off"}});
  }
}

TEST_F(Las, ADamagedHeaderGivesBothPointsOrAFileError) {
  workloads::Random random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string file = las_file(4, static_cast<int>(random.below(11)));
    file[random.below(255)] = static_cast<char>(random.bits());
    try {
      EXPECT_EQ(read_as("a.las", file).shape(), Shape({2, 3}));
    } catch (const FileError& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("a.las"));
    }
  }
}

}  // namespace
}  // namespace numkiln::testing
