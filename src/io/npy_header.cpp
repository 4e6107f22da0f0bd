#include "io/npy_header.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "core/arithmetic.hpp"
#include "core/dtypes.hpp"
#include "core/text.hpp"

namespace numkiln::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';
constexpr std::int64_t kMaxHeaderBytes = kMiB;

/// Reads the little of Python's syntax that the header uses.
class DictionaryParser {
 public:
  DictionaryParser(std::string_view text, const ByteSource& source)
      : rest_(text), source_(source) {}

  NpyHeader parse() {
    NpyHeader header;
    std::set<std::string_view> seen;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      if (!seen.insert(key).second) damaged("each key once");
      expect(":");
      read_value(key, header);
      if (!accept(",") && !rest_.starts_with("}")) damaged("',' or '}'");
    }
    skip_blanks();
    if (!rest_.empty()) damaged("the end");
    if (seen.size() != 3) source_.fail("its header lacks 'descr', 'fortran_order' or 'shape'");
    return header;
  }

 private:
  void read_value(std::string_view key, NpyHeader& header) {
    if (key == "descr") {
      if (accept("[")) source_.fail("it holds records; save each field as an array of its own");
      read_type(quoted(), header);
    } else if (key == "fortran_order") {
      header.column_major = accept("True");
      if (!header.column_major) expect("False");
    } else if (key == "shape") {
      header.shape = tuple();
    } else {
      source_.fail(concat("its header has the unknown key '", excerpt(key), "'"));
    }
  }

  void read_type(std::string_view description, NpyHeader& header) const {
    std::string_view code = description;
    if (code.find_first_of("<>|=") == 0) {
      header.foreign_byte_order = (code[0] == '<' || code[0] == '>') && code[0] != kNativeOrder;
      code.remove_prefix(1);
    }
    const auto size = code.empty() ? std::nullopt : parse_integer<int>(code.substr(1));
    const auto dtype = size ? find_dtype(static_cast<DTypeKind>(code[0]), *size) : std::nullopt;
    if (!dtype) {
      source_.fail(concat("its elements must be booleans, or integer, real or complex numbers up ",
                          "to double precision, but their type is '", excerpt(description), "'"));
    }
    header.dtype = *dtype;
  }

  Shape tuple() {
    Shape shape;
    expect("(");
    while (!accept(")")) {
      const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
      const auto extent = parse_integer<std::int64_t>(digits);
      if (!extent) damaged("an extent from 0 to 2^63 - 1");
      if (shape.size() == Shape::kMaxRank) {
        source_.fail(concat("it has more than ", Shape::kMaxRank, " axes"));
      }
      shape.push_back(*extent);
      rest_.remove_prefix(digits.size());
      accept("L");  // as Python 2 wrote long integers
      if (!accept(",") && !rest_.starts_with(")")) damaged("',' or ')'");
    }
    return shape;
  }

  std::string_view quoted() {
    skip_blanks();
    const bool opens = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t close = opens ? rest_.find(rest_[0], 1) : std::string_view::npos;
    if (close == std::string_view::npos) damaged("a quoted name");
    const std::string_view text = rest_.substr(1, close - 1);
    rest_.remove_prefix(close + 1);
    return text;
  }

  void skip_blanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) damaged(concat("'", token, "'"));
  }

  [[noreturn]] void damaged(std::string_view expected) const {
    source_.fail(
        concat("its header is damaged: expected ", expected, " at '", excerpt(rest_), "'"));
  }

  std::string_view rest_;
  const ByteSource& source_;
};

}  // namespace

NpyHeader read_npy_header(ByteSource& source) {
  const std::string start =
      source.read_text(std::min(source.remaining(), std::ssize(kMagic)), "the signature");
  if (start.starts_with("PK")) source.fail("it is a zip archive, such as .npz, and not .npy");
  if (!kMagic.starts_with(start)) source.fail("it does not start as a .npy file does");

  const int version = static_cast<unsigned char>(source.read_text(2, "the version")[0]);
  if (version < 1 || version > 3) {
    source.fail(concat("its .npy version must be 1, 2 or 3, but is ", version));
  }
  std::int64_t length = 0;
  int shift = 0;
  for (const char byte : source.read_text(version == 1 ? 2 : 4, "the header's length")) {
    length |= std::int64_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  if (length > kMaxHeaderBytes) {
    source.fail(concat("its header claims ", length, " bytes; the limit is ", kMaxHeaderBytes));
  }
  return DictionaryParser(source.read_text(length, "the header"), source).parse();
}

std::string format_npy_header(DType dtype, const Shape& shape) {
  // The format asks that the elements start at a multiple of 64 bytes.
  constexpr std::int64_t kAlignment = 64;
  constexpr std::int64_t kPrefixBytes = 10;
  std::string text = concat("{'descr': '", size_of(dtype) == 1 ? '|' : kNativeOrder,
                            static_cast<char>(kind_of(dtype)), size_of(dtype),
                            "', 'fortran_order': False, 'shape': ", shape, ", }");
  const std::int64_t length =
      round_up(kPrefixBytes + std::ssize(text) + 1, kAlignment) - kPrefixBytes;
  text.resize(static_cast<std::size_t>(length - 1), ' ');
  return concat(kMagic, '\1', '\0', static_cast<char>(length & 0xFF),
                static_cast<char>(length >> 8), text, '\n');
}

}  // namespace numkiln::io
