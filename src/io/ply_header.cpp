#include "io/ply_header.hpp"

#include <algorithm>
#include <array>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "io/text/cells.hpp"
#include "io/text/letters.hpp"

namespace numkiln::io {
namespace {

struct TypeName {
  std::string_view name;
  DType dtype;
};

/// Each also goes by NumPy's name.
constexpr std::array<TypeName, 8> kTypes{{{"char", DType::kInt8},
                                          {"uchar", DType::kUInt8},
                                          {"short", DType::kInt16},
                                          {"ushort", DType::kUInt16},
                                          {"int", DType::kInt32},
                                          {"uint", DType::kUInt32},
                                          {"float", DType::kFloat32},
                                          {"double", DType::kFloat64}}};

DType parse_type(std::string_view word, const Lines& line) {
  const std::string name = lower_case(word);
  for (const TypeName& type : kTypes) {
    if (name == type.name || name == name_of(type.dtype)) return type.dtype;
  }
  line.fail(concat("PLY has no type '", excerpt(word), "'"));
}

std::optional<std::endian> parse_format(const Cells& words, const Lines& line) {
  if (words.size() == 3 && (words[2] == "1.0" || words[2] == "1")) {
    const std::string name = lower_case(words[1]);
    if (name == "ascii") return std::nullopt;
    if (name == "binary_little_endian") return std::endian::little;
    if (name == "binary_big_endian") return std::endian::big;
  }
  line.fail("the format must be ascii, binary_little_endian or binary_big_endian, in version 1.0");
}

Element parse_element(const Cells& words, const Lines& line) {
  const auto count = words.size() == 3 ? parse_integer<std::int64_t>(words[2]) : std::nullopt;
  if (!count || *count < 0) line.fail("an element needs a name and a count");
  return {std::string(words[1]), *count, {}};
}

Property parse_property(const Cells& words, const Lines& line) {
  if (words.size() == 3) return {std::string(words[2]), parse_type(words[1], line), std::nullopt};
  if (words.size() != 5 || lower_case(words[1]) != "list") {
    line.fail("a property needs a type and a name, or 'list', two types and a name");
  }
  const DType length_type = parse_type(words[2], line);
  if (!is_integer(length_type)) line.fail("the length of a list must be an integer");
  return {std::string(words[4]), parse_type(words[3], line), length_type};
}

}  // namespace

PlyHeader read_ply_header(Lines& lines) {
  if (!lines.next_content() || lower_case(trim(lines.text())) != "ply") {
    lines.source().fail("it does not start with the line 'ply', as a PLY file does");
  }
  PlyHeader header;
  bool has_format = false;
  while (lines.next_content()) {
    const Cells words = filled_cells(lines.text(), kBlanks);
    const std::string keyword = words.empty() ? "" : lower_case(words[0]);
    if (keyword == "end_header" && words.size() == 1) {
      if (!has_format) lines.fail("the header ends, but has named no format");
      return header;
    }
    if (keyword == "format" && !has_format) {
      header.byte_order = parse_format(words, lines);
      has_format = true;
    } else if (keyword == "element") {
      header.elements.push_back(parse_element(words, lines));
    } else if (keyword == "property" && !header.elements.empty()) {
      header.elements.back().properties.push_back(parse_property(words, lines));
    } else if (keyword != "comment" && keyword != "obj_info") {
      lines.fail(concat("'", excerpt(lines.text()), "' does not belong here in a PLY header"));
    }
  }
  lines.fail("the file is cut off before end_header");
}

std::optional<std::string_view> ply_name_of(DType dtype) {
  const auto* const type = std::ranges::find(kTypes, dtype, &TypeName::dtype);
  if (type == kTypes.end()) return std::nullopt;
  return type->name;
}

}  // namespace numkiln::io
