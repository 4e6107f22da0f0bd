#include "fuzz/parsers.hpp"

#include <memory>

#include "core/checksum.hpp"
#include "io/formats.hpp"
#include "io/samples.hpp"
#include "program/saved_program.hpp"
#include "runtime/memory_limit.hpp"

namespace numkiln::testing {
namespace {

using namespace std::string_literals;

Parser file_parser(const std::string& ending, std::vector<std::string> samples) {
  const auto parse = [ending,
                      folder = std::make_shared<TemporaryDirectory>()](const std::string& bytes) {
    const std::filesystem::path path = *folder / ("a." + ending);
    std::filesystem::remove(path);
    put_contents(path, bytes);
    // Choosing columns takes other paths.
    if (bytes.size() % 4 == 0) {
      try {
        io::read_stored(path, {.fields = {"z", "x"}});
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): many formats have no fields
      }
    }
    io::read_stored(path);
  };
  return {ending, parse, std::move(samples)};
}

std::string npy_file(char version, const std::string& header, const std::string& data) {
  const auto length = static_cast<std::uint32_t>(header.size());
  return concat("\x93NUMPY", version, '\0', little(length).substr(0, version == 1 ? 2 : 4), header,
                data);
}

void parse_formula(const std::string& text) {
  const Variables variables{{"x", make_array(DType::kFloat32, {3}, {1, -2, 0})},
                            {"n", make_array(DType::kInt8, {3}, {-128, 0, 7})},
                            {"u", make_array(DType::kUInt64, {2, 1}, {0, 3})},
                            {"z", make_array(DType::kComplex128, {}, {{1, 2}})},
                            {"b", make_array(DType::kBool, {1}, {1})},
                            {"k", 3}};
  evaluate(text, variables);
}

/// With the right checksum too, which would else stop nearly every change.
void parse_program(const std::string& bytes) {
  const std::string rest = bytes.substr(bytes.find('\n') + 1);
  program::decode(concat("numkiln program 1 ", checksum(rest), "\n", rest));
  program::decode(bytes);
}

void parse_size(const std::string& text) {
  if (!runtime::parse_bytes(text)) throw ArgumentError("no size");
}

}  // namespace

std::vector<Parser> every_parser() {
  const std::string point = little(1.F, 2.F, 3.F);
  const std::string counts = "FIELDS x y z _ h\nSIZE 4 8 1 1 2\nTYPE F F U U I\nCOUNT 1 1 1 1 2\n";
  return {
      file_parser(
          "npy", {npy_file(1, "{'descr': '<f4', 'fortran_order': False, 'shape': (3,), }\n", point),
                  npy_file(3, "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3)}", point)}),
      file_parser("ply", {binary_ply(), text_ply()}),
      file_parser("pcd",
                  {pcd_header(counts, 2, "ascii") + "1.5 2 3 0 4 5\nnan 6 7 0 8 9\n",
                   pcd_header(kPcdFields, 1, "binary") + point,
                   pcd_header(counts, 1, "binary_compressed") + pcd_compressed(point + "abcde"),
                   pcd_header(kPcdFields, 1, "binary_compressed") + with_sizes("\x03"
                                                                               "abcd\xC0\x03",
                                                                               12)}),
      file_parser("bin", {point + little(0.5F) + point + little(1.F)}),
      file_parser("las", {las_file(2, 3), las_file(4, 6)}),
      file_parser("xyz", {atoms(), "2\n\nO 1 2 3\nH 4 5 6\n", "// X Y Z I\n1 2 3 4\n5 6 7 8\n"}),
      file_parser(
          "csv",
          {"Title;;\n;x;y;z\n;\"1,5\";2;3\n;4;5;6 # note\n",
           "name,x,y,z\r\na,1.5,2,3\r\n\"b\",1D2,-nan,+4e1\r\nc,1,2,3\r\n",
           utf16(u"a\tb\n1\t2\n", std::endian::big),
           // "1,2\n" in gzip.
           "\x1F\x8B\x08\0\0\0\0\0\0\x03\x33\xD4\x31\xE2\x02\x00\x33\x42\x21\x55\x04\x00\x00\x00"s}),
      file_parser("mtx",
                  {entries(), columns(),
                   "%%MatrixMarket matrix coordinate integer skew-symmetric\n2 2 1\n2 1 -4\n"}),
      file_parser("fvecs", {vectors()}),
      {"formula",
       parse_formula,
       {"sin(x + 1.5e3) ** 2 // n", "where(b & (n < k), abs(z) * 1j, -u % 3)",
        "(n << 2) >> k | ~n ^ 9223372036854775807 // 3 ** 38",
        "arctan2(x, pi) + minimum(x, u) - sqrt(z)"}},
      {"program",
       parse_program,
       {program::encode({"a",
                         "b",
                         "c",
                         {{"add", {{opencl::Parameter::Kind::kArray, "float*", "x"}}}},
                         "code"})}},
      {"devices",
       [](const std::string& text) { DeviceChoice{std::string_view(text)}; },
       {"auto", "cuda:1, cpu,opencl"}},
      {"size", parse_size, {"4096", "1.5 GiB"}}};
}

bool takes(const Parser& parser, const std::string& bytes) {
  try {
    parser.parse(bytes);
    return true;
  } catch (const FileError&) {
    return false;
  } catch (const ArgumentError&) {
    return false;
  } catch (const DTypeError&) {
    return false;
  }
}

}  // namespace numkiln::testing
