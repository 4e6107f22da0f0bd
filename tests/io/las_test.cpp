#include <cstdint>

#include "io/samples.hpp"

namespace numkiln::testing {
namespace {

using Las = FileTest;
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
