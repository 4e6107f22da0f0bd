// Cuts and corrupts files of each format.

#include "io/samples.hpp"

namespace numkiln::testing {
namespace {

using Damage = FileTest;

TEST_F(Damage, AFileThatKnowsItsLengthIsRefusedWhenCutAnywhere) {
  const Faults files{{"a.ply", binary_ply()},
                     {"a.ply", text_ply()},
                     {"a.xyz", atoms()},
                     {"a.mtx", entries()},
                     {"a.mtx", columns()},
                     {"a.ivecs", little(3, 1, 2, 3)},
                     {"a.csv.gz", gzipped("1,2\n3,4\n")}};
  for (const auto& [name, bytes] : files) {
    EXPECT_GT(read_as(name, bytes).size(), 0);
    for (std::size_t length = 0; length < bytes.size(); ++length) {
      expect_refused(name, {{bytes.substr(0, length), ""}});
    }
  }
}

TEST_F(Damage, VectorsMustAgreeInLength) {
  expect_same("a.ivecs", {vectors()}, make_array(DType::kInt32, {3, 2}, {1, 2, 3, 4, 5, 6}));
  expect_refused("a.ivecs", {{little(2, 1, 2, 3, 3, 4, 5), "vector 1 has length 3"},
                             {vectors() + "x", "cut off: vector 3 takes 12 bytes"},
                             {little(0, 0), "positive length, not 0"},
                             {little(-1, 0), "positive length, not -1"},
                             {little(2147483647, 0), "cut off"}});
  expect_refused("a.bvecs", {{vectors(), "does not hold uint8"}});
}

TEST_F(Damage, GzipIsCheckedToItsLastByte) {
  const std::string member = gzipped("1,2\n3,4\n");
  std::string wrong_sum = member;
  ++wrong_sum[member.size() - 8];
  expect_refused("a.csv.gz", {{wrong_sum, "gzip data is damaged: incorrect data check"},
                              {member + "x" + member.substr(1), "gzip data is damaged"},
                              {member + member.substr(0, 15), "cut off"},
                              {gzipped(""), "the file is empty"}});
}

TEST_F(Damage, OneWrongByteNeverDropsARow) {
  const std::string rows = "1.5,2.5,3.5\n4.5,5.5,6.5\n7.5,8.5,9.5\n";
  for (const char separator : {',', ' ', '\t', ';'}) {
    for (const std::string top : {"", "x,y,z\n", "a,b,c\n", "Some title\n"}) {
      std::string whole = top + rows;
      std::ranges::replace(whole, ',', separator);
      for (std::size_t at = top.size(); at < whole.size(); ++at) {
        // All but # and %, which would make a comment of the row.
        for (const char letter : std::string_view("x,; \t\n\"-.|\xFF\0", 12)) {
          std::string damaged = whole;
          damaged[at] = letter;
          try {
            EXPECT_EQ(read_as("a.csv", damaged).shape(), Shape({3, 3})) << damaged;
          } catch (const FileError& error) {
            EXPECT_THAT(error.what(), ::testing::HasSubstr("line "));
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace numkiln::testing
