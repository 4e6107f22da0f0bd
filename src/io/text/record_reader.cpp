#include "io/text/record_reader.hpp"

#include <cstring>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "io/output.hpp"
#include "io/text/plain_line.hpp"

namespace numkiln::io {
namespace {

/// Calls `read(value)` for a value of the property's type, and appends that to the record.
template <class Read>
[[gnu::always_inline]] inline bool append(DType dtype, char*& record, const Read& read) {
  return visit_dtype(dtype, [&]<class T>(T value) {
    if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
      if (!read(value)) return false;
      std::memcpy(record, &value, sizeof value);
      record += sizeof value;
    }
    return true;
  });
}

}  // namespace

Array RecordReader::read(const Element& element) {
  const ByteSource& source = lines_.source();
  if (element.properties.empty()) return {};
  // A value takes a digit and a blank at least.
  const std::int64_t most = (std::ssize(lines_.rest()) + 1) / (2 * std::ssize(element.properties));
  // Else the walk will fail, and only serves to name the line.
  const bool may_be_whole = element.count <= most;
  const std::int64_t bytes = element.record_bytes();
  const Array records = source.allocate(DType::kUInt8, {may_be_whole ? element.count : 1, bytes});
  char* record = static_cast<char*>(records.mutable_data());
  for (std::int64_t index = 0; index < element.count; ++index, record += may_be_whole ? bytes : 0) {
    if (!read_plain(element, record)) read_any(element, index, record);
  }
  return records;
}

void RecordReader::finish() {
  if (lines_.next_content()) lines_.fail("more follows than the header counts");
  numbers_.require_certain_mark();
}

bool RecordReader::read_plain(const Element& element, char* record) {
  PlainLine line(lines_.rest(), numbers_);
  for (const Property& property : element.properties) {
    if (property.length_type) {
      // Every type of length holds this much.
      std::int8_t length = 0;
      if (!line.take(length) || length < 0) return false;
      for (std::string_view item; length > 0; --length) {
        if (!line.take(item)) return false;
      }
    } else if (!append(property.dtype, record, [&](auto& value) { return line.take(value); })) {
      return false;
    }
  }
  if (!line.finish()) return false;
  lines_.next_of_length(line.length());
  return true;
}

template <class T>
T RecordReader::number(std::size_t cell) {
  if constexpr (std::is_floating_point_v<T>) {
    return numbers_.read<T>(cells_[cell], lines_, cell);
  } else {
    if (const auto whole = parse_integer<T>(cells_[cell])) return *whole;
    constexpr double kLargestExact = 0x1p53;
    const auto value = numbers_.read<double>(cells_[cell], lines_, cell);
    if (holds_exactly<T>(value) && std::abs(value) < kLargestExact) return static_cast<T>(value);
    lines_.fail(concat("cell ", cell + 1, ": '", excerpt(cells_[cell]), "' does not fit in the ",
                       dtype_of<T>(), " that the header names"));
  }
}

void RecordReader::read_any(const Element& element, std::int64_t index, char* record) {
  if (!lines_.next_content()) lines_.fail(element.cut_off_at(index));
  split(lines_.text(), kBlanks, cells_);
  const auto fail = [&](std::string_view amount) {
    lines_.fail(concat("'", excerpt(lines_.text()), "' has too ", amount, " values for ",
                       excerpt(element.name), " ", index));
  };
  std::size_t cell = 0;
  for (const Property& property : element.properties) {
    if (cell >= cells_.size()) fail("few");
    if (property.length_type) {
      const auto length = number<std::int32_t>(cell++);
      if (length < 0) lines_.fail("a list has a negative length");
      cell += static_cast<std::size_t>(length);
    } else {
      append(property.dtype, record, [&]<class T>(T& value) {
        value = number<T>(cell++);
        return true;
      });
    }
  }
  if (cell != cells_.size()) fail(cell < cells_.size() ? "many" : "few");
}

}  // namespace numkiln::io
