#include <cstdint>

#include "io/file_test.hpp"

namespace numkiln::testing {
namespace {

using Ply = FileTest;

std::string header(const std::string& format, const std::string& elements) {
  return concat("ply\nformat ", format, " 1.0\ncomment it's \"odd\n", elements, "end_header\n");
}

std::string vertices(const std::string& count, const std::string& type = "float") {
  return concat("element vertex ", count, "\nproperty ", type, " x\nproperty ", type,
                " y\nproperty ", type, " z\n");
}

std::string faces() { return "element face 1\nproperty list uchar int vertex_indices\n"; }

Array points() { return make_array(DType::kFloat32, {2, 3}, {1.5, -2, 150, 0.25, 5, 6}); }

TEST_F(Ply, TextIsReadAsPeopleSaveIt) {
  const std::string head = header("ascii", vertices("2"));
  expect_same("a.PLY",
              {head + "1.5 -2 150\n0.25 5 6", "\xEF\xBB\xBF" + head + "1,5 -2 150\n0,25 5 6\n",
               head + "\n 1.5\t-2  1.5D2 \n# note\n\"0.25\" 5 6\n\n",
               gzipped(head + "1.5 -2 150\n0.25 5 6\n"),
               utf16(u"ply\r\nformat ascii 1.0\r\nelement vertex 2\r\nproperty float32 x\r\n"
                     u"property float32 y\r\nproperty float32 z\r\nend_header\r\n"
                     u"1.5 -2 150\r\n0.25 5 6\r\n",
                     std::endian::little)},
              points());
}

TEST_F(Ply, ListsAndOtherElementsAreWalkedInEveryFormat) {
  const std::string elements = faces() +
                               "element nothing 99999999999999\nelement vertex 2\n"
                               "property float z\nproperty list short double weights\n"
                               "property uchar red\nproperty float x\nproperty float y\n"
                               "element edge 1\nproperty int from\n";
  const auto body = [](std::endian order) {
    return packed(order, std::uint8_t{2}, 0, 1, 150.0F, std::int16_t{1}, 9.0, std::uint8_t{200},
                  1.5F, -2.0F, 6.0F, std::int16_t{0}, std::uint8_t{10}, 0.25F, 5.0F, 7);
  };
  const std::vector<std::string> files{
      header("ascii", elements) + "2 0 1\n150 1 9 200 1.5 -2\n6 0 10 0.25 5\n7\n",
      header("binary_little_endian", elements) + body(std::endian::little),
      header("binary_big_endian", elements) + body(std::endian::big) + "\n"};
  expect_same("a.ply", files, points());
  expect_same("a.ply", files, make_array(DType::kUInt8, {2, 1}, {200, 10}), {"red"});
  expect_same("a.ply", files, make_array(DType::kFloat32, {2, 2}, {200, 150, 10, 6}), {"red", "z"});
  expect_refused("a.ply", {{files[0], "'weights' is a list"}}, {"weights"});
}

TEST_F(Ply, BinaryDataMayStartWithALineEnd) {
  const Array expected = make_array(DType::kUInt8, {1, 3}, {10, 13, 0});
  const std::string body("\n\r\0", 3);
  expect_same("a.ply",
              {header("binary_big_endian", vertices("1", "uchar")) + body,
               "ply\r\nformat binary_big_endian 1.0\r\nelement vertex 1\r\nproperty uchar x\r\n"
               "property uchar y\r\nproperty uchar z\r\nend_header\r\n" +
                   body},
              expected);
}

TEST_F(Ply, TypesAreKeptOrPromoted) {
  const auto mixed = [](const char* x, const char* rest) {
    return header("ascii", concat("element vertex 1\nproperty ", x, " x\nproperty ", rest,
                                  " y\nproperty ", rest, " z\n")) +
           "16777217 2 3\n";
  };
  expect_same("a.ply", {mixed("double", "float"), mixed("int", "float")},
              doubles({1, 3}, {16777217, 2, 3}));
  expect_same("a.ply", {mixed("uint", "char")},
              make_array(DType::kInt64, {1, 3}, {16777217, 2, 3}));
  expect_same("a.ply", {header("ascii", vertices("1")) + "16777217.0000000001 0.1 1e-60"},
              make_array(DType::kFloat32, {1, 3}, {16777218, 0.1F, 0}));
  expect_same("a.ply", {header("ascii", vertices("0", "double"))}, doubles({0, 3}, {}));
}

TEST_F(Ply, EachFaultIsNamed) {
  const std::string two = header("ascii", vertices("2"));
  const std::string binary = "binary_little_endian";
  expect_refused(
      "a.ply",
      {{"1 2 3\n", "does not start with the line 'ply'"},
       {"ply\nformat ascii 1.0\n", "cut off before end_header"},
       {"ply\nend_header\n", "no format"},
       {header("binary", ""), "line 2: the format must be"},
       {header("ascii", "property float x\n"), "line 4: 'property float x' does not belong"},
       {header("ascii", vertices("-1")), "line 4: an element needs"},
       {header("ascii", vertices("1", "half")), "line 5: PLY has no type 'half'"},
       {header("ascii", "element a 1\nproperty list float int b\n"), "must be an integer"},
       {header("ascii", faces()), "one element 'vertex', but has 0"},
       {header("ascii", "element vertex 1\nproperty float x\n"), "no field 'y': it has 'x'"},
       {two + "1 2 3\n", "counts 2 of 'vertex', but it holds 1"},
       {two + "1 2 3\n4 5\n", "line 10: '4 5' has too few values for vertex 1"},
       {two + "1 2 3\n4 5 6\n7 8 9\n", "line 11: more follows"},
       {two + "1 2 3\n4 5 1e39\n", "line 10: cell 3: '1e39' is beyond the range"},
       {two + "1 2 3\n4 5 1,234\n", "decimals or thousands"},
       {header("ascii", vertices("2") + faces()) + "1 2 3\n3 0 1 1\n", "too many values"},
       {header("ascii", vertices("1") + faces()) + "1 2 3\n3 0 1", "too few values for face 0"},
       {header("ascii", vertices("1", "uchar")) + "1 2 256\n", "does not fit in the uint8"},
       {header("ascii", vertices("1", "int")) + "1 2 2.5\n", "does not fit in the int32"},
       {header(binary, vertices("9000000000000000000")) + little(1, 2, 3), "but it holds 1"},
       {header(binary, vertices("1")) + little(1.0, 2.0, 3.0), "12 bytes follow"},
       {header(binary, vertices("0") + "element a 1\nproperty list int int b\n") + little(-1),
        "negative length"}});
}

}  // namespace
}  // namespace numkiln::testing
