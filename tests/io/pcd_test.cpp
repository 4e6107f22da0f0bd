#include <cmath>

#include "io/samples.hpp"

namespace numkiln::testing {
namespace {

using Pcd = FileTest;

TEST_F(Pcd, EveryFormKeepsANanPointInItsPlace) {
  const std::string rows = little(1.5F, 2.F, 3.F, NAN, NAN, NAN, 4.F, 5.F, 6.F);
  const std::string fields = little(1.5F, NAN, 4.F, 2.F, NAN, 5.F, 3.F, NAN, 6.F);
  const std::string page(4096, '\0');
  const Array expected = Array::empty(DType::kFloat32, {3, 3});
  std::ranges::copy(rows, static_cast<char*>(expected.mutable_data()));
  expect_same("a.pcd",
              {pcd_header(kPcdFields, 3, "ascii") + "1.5 2 3\nnan nan nan\n4 5 6\n",
               std::string("\xEF\xBB\xBF") +
                   "COLUMNS x y z\r\nSIZE 4 4 4\r\nTYPE F F F\r\nPOINTS 3\r\nDATA ascii\r\n1,5 2 "
                   "3\r\nNaN NaN NaN\r\n\r\n4\t5\t6",
               pcd_header(kPcdFields, 3, "binary") + rows,
               pcd_header(kPcdFields, 3, "binary") + rows + page,
               pcd_header(kPcdFields, 3, "binary_compressed") + pcd_compressed(fields),
               pcd_header(kPcdFields, 3, "binary_compressed") + pcd_compressed(fields) + page},
              expected);
}

TEST_F(Pcd, FieldsMayHaveAnyTypeAndCountAndPaddingBetween) {
  constexpr std::string_view kMixed =
      "FIELDS t _ h _ x\nSIZE 8 1 2 1 8\nTYPE U U I U F\nCOUNT 1 3 2 0 1\n";
  constexpr std::uint64_t kTime = 18'000'000'000'000'000'001U;
  const auto pair = [](std::int16_t a, std::int16_t b) { return little(a, b); };
  const std::string times = little(kTime, std::uint64_t{7});
  const std::string rest = pair(-1, 2) + pair(3, 4) + little(0.5, 1.5);
  const std::vector<std::string> files{
      pcd_header(kMixed, 2, "ascii") + concat(kTime, " 0 0 0 -1 2 0.5\n7 0 0 0 3 4.0 1.5\n"),
      pcd_header(kMixed, 2, "binary") + little(kTime) + "..." + pair(-1, 2) +
          little(0.5, std::uint64_t{7}) + "..." + pair(3, 4) + little(1.5),
      pcd_header(kMixed, 2, "binary_compressed") + pcd_compressed(times + rest),
      pcd_header(kMixed, 2, "binary_compressed") + pcd_compressed(times + "......" + rest)};
  expect_same("a.pcd", files, doubles({2, 3}, {0.5, 2, -1, 1.5, 4, 3}), {"x", "h_1", "h_0"});
  for (const std::string& bytes : files) {
    EXPECT_EQ(*read_as("a.pcd", bytes, {"t"}).data<std::uint64_t>(), kTime);
  }
}

TEST_F(Pcd, RepeatsMayOverlapAndBeLong) {
  // One float, then 8 and 108 bytes from 4 bytes back.
  const std::string packed = "\x03" + little(2.5F) + "\xC0\x03\xE0\x63\x03";
  expect_same("a.pcd", {pcd_header(kPcdFields, 10, "binary_compressed") + with_sizes(packed, 120)},
              make_array(DType::kFloat32, {10, 3}, std::vector<Exact>(30, 2.5)));
}

TEST_F(Pcd, ACloudMayBeEmpty) {
  expect_same("a.pcd",
              {pcd_header(kPcdFields, 0, "ascii"), pcd_header(kPcdFields, 0, "binary"),
               pcd_header(kPcdFields, 0, "binary_compressed") + pcd_compressed("")},
              Array::empty(DType::kFloat32, {0, 3}));
}

TEST_F(Pcd, EachFaultIsNamed) {
  const std::string point = little(1.F, 2.F, 3.F);
  const std::string one_packed = pcd_header(kPcdFields, 1, "binary_compressed");
  expect_refused(
      "a.pcd",
      {{"ply\n", "line 1: 'ply' does not belong here"},
       {"FIELDS x y z\n", "cut off before the line DATA"},
       {"FIELDS x y z\nDATA ascii\n", "no line SIZE"},
       {pcd_header("FIELDS x y z\nSIZE 4 4\nTYPE F F F\n", 1, "ascii"), "SIZE must have 3 values"},
       {pcd_header("FIELDS x y z\nSIZE 4 4 2\nTYPE F F F\n", 1, "ascii"), "no type 'F' of size 2"},
       {pcd_header(concat(kPcdFields, "COUNT 1 1 99999999999\n"), 1, "ascii"),
        "more than 65536 numbers"},
       {pcd_header("FIELDS a\nSIZE 4\nTYPE F\n", 1, "ascii"), "no field 'x': it has 'a'"},
       {pcd_header(kPcdFields, 1, "zip"), "DATA must be"},
       {pcd_header(kPcdFields, -1, "ascii"), "'-1' is no count"},
       {concat(kPcdFields, "WIDTH 2\nPOINTS 3\nDATA ascii\n"),
        "POINTS is 3, but WIDTH times HEIGHT is 2"},
       {pcd_header(kPcdFields, 2'000'000'000, "ascii") + "1 2 3\n",
        "counts 2000000000 of 'point', but it holds 1"},
       {pcd_header(kPcdFields, 1, "ascii") + "1 2 3\n4 5 6\n", "more follows"},
       {pcd_header(kPcdFields, 2'000'000'000, "binary") + point, "but it holds 1"},
       {pcd_header(kPcdFields, 1, "binary") + point + point, "12 bytes follow"},
       {one_packed + pcd_compressed(point + point), "unpacks to 24"},
       {one_packed + pcd_compressed(point).substr(0, 15), "cut off"},
       {one_packed + with_sizes("\xE0\x03\x05", 12), "damaged"},
       {one_packed + with_sizes("\x03"
                                "abcd",
                                12),
        "damaged"},
       {pcd_header(kPcdFields, 300'000'000, "binary_compressed") + with_sizes("abc", 3'600'000'000),
        "damaged"}});
}

}  // namespace
}  // namespace numkiln::testing
