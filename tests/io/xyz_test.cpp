#include "io/file_test.hpp"

namespace numkiln::testing {
namespace {

using Xyz = FileTest;

Array points() { return doubles({2, 3}, {1.5, -2, 150, 0.25, 5, 6}); }
std::string atoms() { return "O 1.5 -2 150\nH 0.25 5 6\n"; }

TEST_F(Xyz, ATableOfPointsGivesItsFirstThreeColumns) {
  const std::string colored = "1.5 -2 150 255 0 0\n0.25 5 6 0 128 0\n";
  expect_same("a.xyz", {colored, "x y height r g b\n" + colored}, points());
  expect_same("a.xyz", {colored}, doubles({2, 2}, {255, 0, 0, 128}), {"3", "4"});
  expect_refused("a.xyz", {{"1 2\n3 4\n", "line 1: a point needs 3 cells"},
                           {"1 5 6 7\n2 8 9 0\n3 4 4 4\n", "may number the rows"},
                           {"id x y height\n7 1 2 3\n", "does not start with x and y"},
                           {"1 2 3 4\n5 6 7\n", "line 2"}});
}

TEST_F(Xyz, NumbersOfPointsAreNotTakenForX) {
  const std::string rows =
      "101 5000.1 2000.2 30.3\n102 5001.1 2001.2 31.3\n103 5002.1 2002.2 32.3\n";
  const std::string cause = "may number the rows";
  expect_refused("a.xyz",
                 {{"id easting northing height\n" + rows, "line 1: the header starts with 'id'"},
                  {"P,N,E,Z\n7,1,2,3\n", "starts with 'P'"},
                  {"Point_ID a b\n7 1 2\n", "starts with 'Point_ID'"},
                  {"time lat lon h\n0.5 1 2 3\n", "starts with 'time'"},
                  {",a,b,c\n0,1,2,3\n", "has no name"},
                  {"point a b c\n7 1 2 3\n", cause},
                  {rows, cause},
                  {"101,5000.1,2000.2,30.3,TREE\n", cause},
                  {"900 1.5 2 3\n12 4 5 6\n12 4 5 6\n40 7 8 9\n", cause},
                  {"10 1 2 3\n20 4 5 6\n35 7 8 9\n", cause}});
  expect_same("a.xyz", {"101 1.5 -2 150\n102 0.25 5 6\n"}, points(), {"1", "2", "3"});
  expect_same("a.xyz", {"# Point cloud of hall\n1.5 -2 150 9\n0.25 5 6 9\n"}, points());
  const std::string profile = "1 0.5 7 9\n2 0.5 8 9\n3 0.5 7 9\n";
  expect_same("a.xyz",
              {"1 0.5 7\n2 0.5 8\n3 0.5 7\n", "x y h i\n" + profile, "East North h i\n" + profile},
              doubles({3, 3}, {1, 0.5, 7, 2, 0.5, 8, 3, 0.5, 7}));
  expect_same("a.xyz", {"1 0.5 7 9\n2 0.5 8 9\n1 1.5 7 9\n2 1.5 8 9\n"},
              doubles({4, 3}, {1, 0.5, 7, 2, 0.5, 8, 1, 1.5, 7, 2, 1.5, 8}));
}

TEST_F(Xyz, NuclearChargesAreNotTakenForX) {
  const std::string charged = "O 8.0 1.5 -2 150\nH 1.0 0.25 5 6\n";
  const std::string cause = "line 3: the first number may be x, or the charge of the nucleus";
  expect_refused("a.xyz", {{"2\nwater\n" + charged, cause},
                           {"3\n\nI 25 0 0 0\n\nH 1 0 0 1.6\nH 1 0 1.6 0\n", cause}});
  expect_same("a.xyz", {"2\nwater\n" + charged}, points(), {"2", "3", "4"});
  expect_same("a.xyz", {"2\nProperties=species:S:1:Z:R:1:pos:R:3\n" + charged}, points());
  expect_same(
      "a.xyz",
      {"2\n\nO 8 2 3\nH 1 5 6\n", "2\n\nO 8 2 3 a\nH 1 5 6 b\n", "2\n\nH 8 2 3 0.4\nH 1 5 6 0.4\n",
       "2\nProperties=species:S:1:pos:R:3:q:R:1\nO 8 2 3 -0.4\nH 1 5 6 0.4\n"},
      doubles({2, 3}, {8, 2, 3, 1, 5, 6}));
}

TEST_F(Xyz, AtomsGiveTheirPositions) {
  expect_same(
      "a.xyz",
      {"2\nwater\n" + atoms(), "2\n\n" + atoms(), "2\n# title\n" + atoms(),
       "2\nC 7 8 9\n" + atoms(), "2\n7 8 9\n" + atoms(), "# made by hand\n 2 \n\n" + atoms(),
       "2\r\n\r\n\tO\t1.5\t\t-2\t1.5D2\r\n\r\nH\t0.25 5 6\r\n\r\n", "2\n\n8 1.5 -2 150\n1 0.25 5 6",
       "2\n\n1.5 -2 150\n0.25 5 6", "2\n\nO 1.5 -2 150 -0.8\nH 0.25 5 6 0.4\n",
       "2;;;\n;;;\nO;1,5;-2;150\nH;0,25;5;6\n", "2\n\nO 1,5 -2,0 150,0\nH 0,25 5,0 6,0\n",
       utf16(u"2\r\n\u00C5\r\nO 1.5 -2 150\r\nH 0.25 5 6", std::endian::little)},
      points());
  expect_same("a.xyz", {"0\nnothing\n"}, doubles({0, 3}, {}));
}

TEST_F(Xyz, ExtendedXyzNamesItsColumns) {
  const std::string file =
      "2\nLattice=\"9 0 0 0 9 0 0 0 9\" Properties=id:I:1:forces:R:3:species:S:1:pos:R:3 e=1\n"
      "1 7 8 9 O 1.5 -2 150\n2 10 11 12 H 0.25 5 6\n";
  expect_same("a.extxyz", {file, "2\nproperties = \"species:S:1:pos:R:3\"\n" + atoms()}, points());
  expect_same("a.xyz", {file}, doubles({2, 3}, {9, 1, -2, 12, 2, 5}), {"forces_2", "id", "y"});
}

TEST_F(Xyz, EachFaultIsNamed) {
  expect_refused(
      "a.xyz",
      {{"3\n\n" + atoms(), "line 1: it announces 3 atoms, but 2 follow the title in line 2"},
       {"2\n" + atoms(), "it announces 2 atoms, but 1 follow"},
       {"999999999999999999\n\n" + atoms(), "but 2 follow"},
       {"1\n\n" + atoms(), "line 4: more follows the 1 atoms"},
       {"2\n\n" + atoms() + "2\n\n" + atoms(), "line 5: a second frame"},
       {"2\n\nO 1 2 3\nH 4 5\n", "line 4"},
       {"2\n\nO 1 2\nH 4 5\n", "line 3: an atom needs"},
       {"2\n\nO 1 2 3\nH 4 five 6\n", "line 4: cell 3: 'five' is not a number"},
       {"1\n\n1 8 1.5 2.5 3.5\n", "line 3: nothing tells which"},
       {"1\n\n1.5 2.5 3.5 200\n", "line 3: nothing tells which"},
       {"2\nProperties=species:S:1:pos:R\n" + atoms(), "line 2: Properties must be"},
       {"2\nProperties=a:S:99999999999\n" + atoms(), "line 2: Properties must be"},
       {"2\nProperties=species:S:1:forces:R:3\n" + atoms(), "no field 'x'"},
       {"2\nProperties=species:S:1:pos:R:3:q:R:1\n" + atoms(), "4 cells, but line 2 has 5"}});
}

}  // namespace
}  // namespace numkiln::testing
