#include "io/vecs.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "io/byte_order.hpp"
#include "numkiln/error.hpp"

namespace numkiln::io {
namespace {

using Length = std::int32_t;
constexpr std::int64_t kLengthBytes = sizeof(Length);

}  // namespace

template <class T>
Array read_vecs(ByteSource& source) {
  const std::int64_t file_bytes = source.remaining();
  std::string piece = source.read_text(kLengthBytes, "the length of the first vector");
  const std::int64_t width = load<Length>(piece.data());
  if (width < 1) source.fail(concat("the first vector must have a positive length, not ", width));
  const std::int64_t row_bytes = kLengthBytes + width * std::int64_t{sizeof(T)};
  const std::int64_t count = file_bytes / row_bytes;

  const Array array = source.allocate(dtype_of<T>(), {count, width});
  T* next = array.mutable_data<T>();
  for (std::int64_t row = 0; row < count; piece.clear()) {
    const std::int64_t rows = std::min(count - row, ceil_div(kMiB, row_bytes));
    piece += source.read_text(rows * row_bytes - std::ssize(piece), "the vectors");
    for (std::int64_t at = 0; at < std::ssize(piece); at += row_bytes, ++row) {
      if (const auto length = load<Length>(&piece[at]); length != width) {
        source.fail(concat("vector ", row, " has length ", length, ", but the first has ", width,
                           "; the file is damaged, or does not hold ", dtype_of<T>()));
      }
      const char* const values = &piece[at + kLengthBytes];
      for (std::int64_t index = 0; index < width; ++index) {
        *next++ = load<T>(values + index * sizeof(T));
      }
    }
  }
  if (file_bytes % row_bytes != 0) {
    source.fail(concat("the file is cut off: vector ", count, " takes ", row_bytes,
                       " bytes, but only ", file_bytes % row_bytes, " are left"));
  }
  return array;
}

template <class T>
void write_vecs(const Array& array, Output& output) {
  const Rows rows(array, "this file of vectors");
  if (rows.width() > std::numeric_limits<Length>::max()) {
    throw ArgumentError(
        concat("write: a vector's length must fit in int32, but is ", rows.width(), "; use .npy"));
  }
  for (std::int64_t row = 0; row < rows.count(); ++row) {
    output.append_little_endian(static_cast<Length>(rows.width()));
    for (std::int64_t column = 0; column < rows.width(); ++column) {
      output.append_little_endian(rows.exactly<T>(row, column));
    }
  }
}

template Array read_vecs<float>(ByteSource&);
template Array read_vecs<std::uint8_t>(ByteSource&);
template Array read_vecs<std::int32_t>(ByteSource&);
template void write_vecs<float>(const Array&, Output&);
template void write_vecs<std::uint8_t>(const Array&, Output&);
template void write_vecs<std::int32_t>(const Array&, Output&);

}  // namespace numkiln::io
