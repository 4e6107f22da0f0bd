#include <cmath>
#include <limits>

#include "io/file_test.hpp"

namespace numkiln::testing {
namespace {

using Table = FileTest;
using namespace std::string_literals;

Array points() { return doubles({2, 3}, {1.5, -2, 150, 0.25, 5, 6}); }

TEST_F(Table, EveryWayOfSavingGivesTheSameArray) {
  const std::string plain = "1.5,-2,150\n0.25,5,6\n";
  const std::vector<std::string> files{
      plain,
      "1.5,-2,150\r\n0.25,5,6",
      "1.5,-2,150\r0.25,5,6\r",
      "\n1.5,-2,150\r\r\n  \n0.25,5,6\n\n",
      "\xEF\xBB\xBF" + plain,
      utf16(u"H\u00F6he \U0001F4CD\r\n1.5\t-2\t150\r\n0.25\t5\t6\r\n", std::endian::little),
      utf16(u"1.5,\u22122,150\n0.25,5,6", std::endian::big),
      gzipped(plain),
      gzipped("1.5,-2,1") + gzipped("50\n0.25,5,6\n"),
      "# one\n% two\n1.5,-2,150 # three\n  // four\n#7,8,9\n######\n0.25,5,6\n",
      "1.5\t-2\t150\n0.25 5 6\n",
      "\t1.5\t-2\t150\t\n\t0.25\t5\t6\t\n",
      "   1.5   -2  150 \n  0.25 \t 5    6\n",
      "1.5, -2, 150\n0.25 ,\t5 , 6\n",
      "1.5|-2|150\n0.25|5|6\n",
      "1.5;-2;150\n0.25;5;6\n",
      "1,5;-2;150\n0,25;5;6\n",
      "1,5\t-2\t150\n0,25\t5\t6\n",
      "1,5 -2,0 150,0\n0,25 5 6\n",
      "1,500\t-2,000\t150,000\n0,250\t5,000\t6,000\n",
      "\"1.5\",\"-2\",\" 150 \"\n\"0.25\", \"5\",6\n",
      "\"1,5\",-2,150\n\"0,25\",5,6\n",
      "+1.5,-2.,1.5D+02\n.25,5d0,0.6E1\n",
      "1.5,-2,150,\n0.25,5,6,,\n,,,\n,,,\n",
      ",1.5,-2,150\n,0.25,5,6\n",
      "a,b,c\n" + plain,
      "x1,x2,x3,\n" + plain,
      "H\xF6he,Breite,L\xE4nge\n" + plain,
      "Scan 3 of the hall\n" + plain,
      "Scan 3 of the hall\n1.5 -2 150\n0.25 5 6\n",
      "3D scan\nTaken 2024-03-21 19:18\nE N H\n1.5 -2 150\n0.25 5 6\n",
      "Hall, east wing\n\n" + plain,
      "Hall,,\n,,\nPoints,2,\na,b,c\n" + plain,
      "Hall,east,wing\nx,y,z\n" + plain,
      "Point cloud 1\nx y z\n1.5 -2 150\n0.25 5 6\n",
      "sep=;\na;b;c\n1,5;-2;150\n0,25;5;6\n"};
  for (const char* name : {"a.csv", "A.CSV", "a.tsv", "a.txt", "a.xyz", "a.csv.GZ"}) {
    expect_same(name, files, points());
  }
}

TEST_F(Table, AHeaderThatNamesXYAndZPicksThem) {
  const std::vector<std::string> files{
      "id,z,y,x\n7,150,-2,1.5\n8,6,5,0.25\n",
      ",X (m),Y [m], Z ,note\n0,1.5,-2,150,\n1,0.25,5,6,\"a, \"\"b\"\"\"\n",
      "Point #,x,y,z\nRoom 101 A,1.5,-2,150\nRoom #2,0.25,5,6\n",
      "//Z,Y,X,R\n150,-2,1.5,255\n6,5,0.25,255\n",
      "# t x y z\n# in units of metres\n9 1.5 -2 150\n9 0.25 5 6\n",
      "# t,x,y,z\n9 1.5 -2 150\n9 0.25 5 6\n",
      "z;y;x;2020\n150;-2;1,5;1.000\n6;5;0,25;n/a\n"};
  for (const char* name : {"a.csv", "a.xyz"}) expect_same(name, files, points());
}

TEST_F(Table, WithoutThemEveryColumnIsRead) {
  expect_same("a.csv", {"1,2,3,4\n", "a,b,c,d\n1,2,3,4"}, doubles({1, 4}, {1, 2, 3, 4}));
  expect_same("a.csv", {"1,234\n5,678\n", "y,x\n234,1\n678,5\n"},
              doubles({2, 2}, {1, 234, 5, 678}));
  expect_same("a.csv", {"1.5\n2\n", "x\n1.5\n2\n", "\"1,5\"\n2\n"}, doubles({2, 1}, {1.5, 2}));
  expect_same("a.csv", {"0,1\n2,3\n", "0.0,1\n2.0,3.0\n"}, doubles({2, 2}, {0, 1, 2, 3}));
}

TEST_F(Table, FieldsAreNamesOrPositions) {
  const std::string file = "name,a,A,b\nfirst,1,2,3\nsecond,4,5,6\n";
  expect_same("a.csv", {file}, doubles({2, 3}, {3, 2, 1, 6, 5, 4}), {"B", "A", "1"});
  expect_same("a.csv", {"P1 1 2\nP2 3 4\n"}, doubles({2, 2}, {2, 1, 4, 3}), {"2", "1"});
  expect_refused("a.csv", {{file, "no field 'c': it has 'name', 'a', 'A', 'b'"}}, {"c"});
  expect_refused("a.csv", {{"1,2\n", "no names; positions go from 0 to 1"}}, {"2"});
  expect_refused("a.csv", {{"x,y,1\n1,2,3\n", "'1' may mean column 2 or 1"}}, {"1"});
  expect_refused("a.fvecs", {{little(1, 1.0F), "no fields"}}, {"0"});
}

TEST_F(Table, NumbersAreRoundedCorrectly) {
  const double nan = std::nan("");
  const double inf = std::numeric_limits<double>::infinity();
  expect_same("a.csv", {"nan,inf,-Infinity\nNaN,+INF,-nan(ind)\n"},
              doubles({2, 3}, {nan, inf, -inf, nan, inf, nan}));
  expect_same(
      "a.csv", {"0.1,4000000.1,5e-324,1e-400,0.15-100,0.15+101,9007199254740993.1"},
      doubles({1, 7}, {0.1, 4000000.1, 5e-324, 0, 0.15e-100, 0.15e101, 9007199254740994.0}));
  expect_same("a.csv", {"1,234;2,000\n", "1.234;2.000\n", "1.234 2\n"},
              doubles({1, 2}, {1.234, 2}));
}

TEST_F(Table, ADamagedFirstRowIsNoHeader) {
  for (const char* first :
       {"l.5,2,3", "1,2,x", "x,y,3.0.0,4", "NA,NA,NA", "#N/A,2,3", "#DIV/0!,2,3", "#####,2,3",
        "1.5m,2m,3m", "1 2 3", "1,,3", ",2,3", "1,2", "1", "1,2,", "\"1,2,3", "***,***,***",
        "-,-,-", ",,", "ca. 1,2,3"}) {
    expect_refused("a.csv", {{concat(first, "\n4,5,6\n7,8,9\n"), "line 1"},
                             {concat("a,b,c\n", first, "\n4,5,6\n7,8,9\n"), "line 2"}});
  }
  expect_refused("a.txt", {{"abc 2 3\n4 5 6\n", "line 1: cell 1: 'abc' is not a number"},
                           {"about 1 2 3\n4 5 6\n", "line 1"},
                           {"x y z\nfoo bar baz\n4 5 6\n", "line 2"},
                           {"x\ty\tz\n\t\t\n4\t5\t6\n", "line 2: every cell"},
                           {"l.5\n2\n", "line 1"}});
}

TEST_F(Table, DamageIsNamedWithItsLine) {
  expect_refused(
      "a.csv",
      {{"", "the file is empty"},
       {"x,y,z\n# none\n", "no row of numbers"},
       {"1,2,3\r\n\r\n4,5\r\n", "line 3: '4,5' has 2 cells, but line 1 has 3"},
       {"x,y,z\n1,2,3\n4,5,6,7\n8,9,0\n", "line 3: '4,5,6,7' has 4 cells, but line 1 has 3"},
       {"1,5\n2,6\n3", "line 3"},
       {"1,2,3\n4,,6\n", "line 2: cell 2: the cell is empty"},
       {"1\t2\t3\n4\t\t6\n", "line 2: cell 2: the cell is empty"},
       {"1,2,3\n,,\n4,5,6\n", "line 2: every cell of this row is empty"},
       {",2,3\n,5,6\n7,8,9,\n,1,2\n,3,4\n", "line 1: cell 1"},
       {"1,2,3\n#N/A,#N/A,#N/A\n", "line 2: cell 1: '#N/A' is not a number"},
       {"1 2 3\n4 5 1.#INF\n", "'1.#INF' is not a number"},
       {"1,2,3\nx,y,z\n4,5,6\n", "line 2"},
       {"1,2,3\n4,5,\"6\n", "line 2: a quote is not closed"},
       {"1,2,3\n4,5,\"6\"7\n", "line 2: cell 3"},
       {"1,2,3\n4,5,1e999\n", "beyond the range"},
       {"1,2,3\n4,5,\x1b[2J\n", "'?[2J'"},
       {"1,2,3\n# a\0\0\0,6\n"s, "line 2: it holds a null byte"},
       {utf16(u"1,2\n3,4", std::endian::little) + "5", "line 2: its UTF-16 is cut off"},
       {utf16(u"1,2\n\xDC00,4", std::endian::big), "line 2: its UTF-16 is damaged"}});
  for (const char* cell : {"0x10", "1e", "1.5D", "--1", "+-1", "1-", "(1)", "1.5-2", "1_0", "5%"}) {
    expect_refused("a.csv", {{concat("1,2\n3,", cell), concat("'", cell, "' is not a number")}});
  }
}

TEST_F(Table, WhatIsAmbiguousIsRefused) {
  expect_refused(
      "a.csv",
      {{"7\t8\n1,234\t5\n", "line 2: the comma in '1,234' may mark decimals or thousands"},
       {"\"1,234\",5\n", "decimals or thousands"},
       {"1.234;5\n", "the point in '1.234' may mark decimals or thousands"},
       {"1.234,5;2\n", "'1.234,5' has separators between its thousands"},
       {"\"1,234.5\",2\n", "separators between its thousands"},
       {"1 234,5\t2 345,5\n", "separators between its thousands"},
       {"1,5;2\n1.234;3\n", "line 2: cell 1: '1.234' has another decimal mark than '1,5'"},
       {"1.5 2\n1,234 3\n", "another decimal mark"},
       {"x,y\n1,5,2,5\n", "line 1: the header has 2 names, but line 2 has 4 cells"},
       {"id x [m] y [m] z [m]\n7 1 2 3\n", "the header has 7 names"},
       {"height\n1,5\n2,25\n", "line 2: '1,5' may be two numbers, or one"},
       {"0,1,2\n0.5,1.0,2.0\n", "line 1: it may be a row, or the numbers of the columns"},
       {"x,y\n\n1,5,2,5\n", "the header has 2 names"},
       {"Point cloud 1\n4 5 6\n", "line 1: cell 1: 'Point' is not a number; to skip its line"},
       {"name,x,y,z\nA,1,2,3\nTotal,1,2,3\n", "line 3: 'Total' may mark a summary"},
       {"x,y,height\n1,2,3\n", "but no z"},
       {",a,b\n0,2,3\n", "the first column has no name"},
       {"x,y,z,x\n1,2,3,4\n", "'x' may mean column 0 or 3"}});
}

TEST_F(Table, RowNumbersUnderNoNameAreRefused) {
  const std::string cause = "line 1: it may be a header that leaves out a column of row numbers";
  expect_refused("a.txt", {{"\"V1\" \"V2\"\n\"1\" 1.5 2.5\n\"2\" 4.5 5.5\n", cause},
                           {"     x    y\n7  1.5  2.5\n3  4.5  5.5\n", cause},
                           {"     a\n0  1.5\n1  4.5\n", cause}});
  expect_same("a.txt", {"East wing\n1.5 -2 150\n0.25 5 6\n"}, points());
}

TEST_F(Table, OneColumnLosesAndGainsNoRow) {
  expect_refused("a.csv", {{"v\r\n1.5\r\n\r\n3.5\r\n", "line 3: every cell of this row is empty"},
                           {"1\n#######\n3\n", "line 2: it may be a number that was too wide"},
                           {"v\nlost\n2.5\n", "line 2: cell 1: 'lost' is not a number"},
                           {"0\n1.5\n2.5\n", "line 1: it may be a row, or the numbers"},
                           {"1,5\r\n3\r\n0,075\r\n", "line 3: '0,075' may be two numbers"},
                           {"1,5\r\n-0,25\r\n", "line 2: '-0,25' may be two numbers"}});
  expect_same(
      "a.csv",
      {"\n####\nv\n\n0\n# a\n2\n\n\n", "0\r\r\n2\r\r\n", "0.0\n2.0\n", "East wing\nv\n0\n2\n"},
      doubles({2, 1}, {0, 2}));
  expect_same("a.csv", {"year,month\n2024,01\n"}, doubles({1, 2}, {2024, 1}));
}

TEST_F(Table, ACommentThatMayBeARowIsRefused) {
  const std::string cause = "may be a comment, or a row";
  expect_refused("a.csv", {{"color,x,y,z\n#ff0000,1,2,3\nred,4,5,6\n#00ff00,7,8,9",
                            "line 2: '#ff0000,1,2,3' " + cause},
                           {"name,x,y,z\n#12,1,2,3\nB,4,5,6", "line 2: '#12,1,2,3' " + cause},
                           {"name,x,y,z\nB,4,5,6\n%a,1,2,3", "line 3"},
                           {"name x y z\nB 4 5 6\n//host 1 2 3", cause},
                           {"name,x,y,z\n#a,1,,NA\nB,4,5,6", cause},
                           {"id,x,y,z\n#a,1,2,3\n7,4,5,6", cause}});
  expect_refused("a.csv", {{"#a,1,2,3\nB,4,5,6", cause}}, {"1", "2", "3"});
  expect_same("a.csv",
              {"name,x,y,z\n\"#12\",1.5,-2,150\n# a note,,,\n# -,m,m,m\nB,0.25,5,6",
               "id,x,y,z\n1,1.5,-2,150\n#2,7,8,9\n# 3,7,8,9\n4,0.25,5,6",
               "x,y,z,name\n1.5,-2,150,#a\n#7,8,9,b\n0.25,5,6,c"},
              points());
}

TEST_F(Table, AFirstRowWithOnlyItsLabelIsNoTitle) {
  const Fields fields{"1", "2", "3"};
  const std::string rows = "B,1.5,-2,150\nC,0.25,5,6\n";
  expect_refused("a.csv",
                 {{"A,,,\n" + rows, "line 1: 'A,,,' may be a row whose numbers are missing"},
                  {"Hall\nA,,,\n" + rows, "line 2"},
                  {"A,-,-,-\n" + rows, "line 1"},
                  {"A,,,\n7,1,2,3\n" + rows, "line 1"},
                  {"A,,,,lost\nB,1,2,3,found\n", "line 1"},
                  {"name,a,b,c\nA,,,\n" + rows, "line 2"}},
                 fields);
  expect_same("a.csv", {"Hall\n" + rows, "#Hall,,,\n" + rows, "Hall,,,\nname,a,b,c\n" + rows},
              points(), fields);
  expect_same("a.csv", {"Hall,,\n1.5,-2,150\n0.25,5,6\n"}, points());
}

TEST_F(Table, BareSeparatorsAtTheEndAreNoRowButQuotedEmptyCellsAre) {
  expect_same("a.csv", {"x,y,z\n1.5,-2,150\n0.25,5,6\n,,"}, points());
  expect_refused("a.csv", {{"v\n1\n3\n\"\"", "line 4: every cell of this row is empty"},
                           {"v\n\"\"\n1\n3\n", "line 2"},
                           {"\"\"\n1\n3\n", "line 1"},
                           {"x,y,z\n1,2,3\n\"\",\"\",\"\"\n", "line 3: every cell"}});
}

TEST_F(Table, CommasWithAndWithoutBlanksMayBeWithinNumbers) {
  for (const char* name : {"a.csv", "a.xyz"}) {
    expect_refused(name, {{"1,5, 2,5, 3,5", "line 1: '1,5' may be one number or two"},
                          {"1,234.5, 2,345.6, 7.5", "line 1: '1,234.5' may be one number or two"},
                          {"1, 2, 3\n4,5, 6\n", "line 2: '4,5'"},
                          {"x,y,z\n1,2,3\n4,5,\t6\n", "line 3: '4,5'"}});
    expect_same(name,
                {"1.5,-2, 150\n0.25,5.0,   6\n", "1.5,-2,150, \n0.25,5,6 # a, b\n",
                 "x,y,z,note\n1.5,-2,150, good\n0.25,5,6,\"1, 2\"\n"},
                points());
  }
  expect_refused("a.csv", {{"1,5, good\n", "may be one number or two"}}, {"0"});
}

TEST_F(Table, AHiddenCharacterIsNamed) {
  expect_refused("a.csv", {{"1,2,3\n4,5\t6,7\n8,9,0\n",
                            "line 2: cell 2: '5?6' is not a number; it holds a tab"},
                           {"1,2,3\n4,5\x7F,6\n", "a control character"},
                           {"1,2,3\n4,5\xB0,6\n", "a byte of no ASCII character"}});
}

}  // namespace
}  // namespace numkiln::testing
