#include <array>
#include <complex>
#include <limits>
#include <string>

#include "core/cuts.hpp"
#include "core/dtypes.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "core/views.hpp"
#include "io/mtx.hpp"
#include "io/mtx_header.hpp"
#include "io/text/cells.hpp"
#include "io/text/encoding.hpp"
#include "io/text/number_reader.hpp"
#include "io/text/plain_line.hpp"

namespace numkiln::io {
namespace {

using Field = MtxHeader::Field;
using Symmetry = MtxHeader::Symmetry;

/// As the file has it, with indices from 1. An array has none.
template <class T>
struct Entry {
  std::array<std::int64_t, 2> indices{};
  /// That of a pattern.
  T value = 1;
};

/// Walks the lines after the header, each of which is one entry of type T.
template <class T>
class Entries {
 public:
  Entries(const MtxHeader& header, Lines& lines) : header_(header), lines_(lines) {}

  Entry<T> next() {
    Entry<T> entry;
    if (!read_plain(entry)) read_any(entry);
    ++count_;
    return entry;
  }

  void finish() {
    if (lines_.next_content()) {
      lines_.fail(concat("this entry is beyond the ", header_.entries, " that the file announces"));
    }
    numbers_.require_certain_mark();
  }

  /// Fails unless the symmetry allows the value on the diagonal.
  void check_diagonal(T value) const {
    if (header_.symmetry == Symmetry::kSkew && value != T{}) {
      lines_.fail("the diagonal of a skew-symmetric matrix must be zero; call the matrix general");
    }
    if (header_.symmetry == Symmetry::kHermitian && std::abs(std::imag(value)) > 0) {
      lines_.fail("the diagonal of a Hermitian matrix must be real; call the matrix general");
    }
  }

  /// What lies across the diagonal from a value.
  [[nodiscard]] T mirrored(T value) const {
    if constexpr (kIsComplex<T>) {
      if (header_.symmetry == Symmetry::kHermitian) return std::conj(value);
    }
    if (header_.symmetry != Symmetry::kSkew) return value;
    if constexpr (std::is_integral_v<T>) {
      if (value == std::numeric_limits<T>::min()) {
        lines_.fail(concat("the negative of ", value, " does not fit int64"));
      }
    }
    return -value;
  }

 private:
  [[nodiscard]] int index_count() const { return header_.has_coordinates ? 2 : 0; }
  [[nodiscard]] bool has_value() const { return header_.field != Field::kPattern; }
  [[nodiscard]] bool is_within(std::int64_t index, int axis) const {
    return index >= 1 && index <= header_.shape[axis];
  }

  /// The usual line, in one pass. Any other is left where it is.
  bool read_plain(Entry<T>& entry) {
    PlainLine line(lines_.rest(), numbers_);
    for (int axis = 0; axis < index_count(); ++axis) {
      if (!line.take(entry.indices[axis]) || !is_within(entry.indices[axis], axis)) return false;
    }
    if ((has_value() && !line.take(entry.value)) || !line.finish()) return false;
    lines_.next_of_length(line.length());
    return true;
  }

  void read_any(Entry<T>& entry) {
    if (!lines_.next_content()) {
      lines_.source().fail(concat("the file is cut off: it announces ", header_.entries,
                                  " entries, but has ", count_));
    }
    split(lines_.text(), kBlanks, cells_);
    if (const int width = header_.width(); std::ssize(cells_) != width) {
      lines_.fail(concat("an entry of this file must have ", width,
                         width > 1 ? " cells with blanks between" : " cell", ", but has ",
                         cells_.size()));
    }
    for (int axis = 0; axis < index_count(); ++axis) {
      entry.indices[axis] = parse_whole(cells_[axis]).value_or(0);
      if (is_within(entry.indices[axis], axis)) continue;
      lines_.fail(concat("the ", axis == 0 ? "row" : "column", " must be a whole number from 1 to ",
                         header_.shape[axis], ", but is '", excerpt(cells_[axis]), "'"));
    }
    if (has_value()) entry.value = value_at(index_count());
  }

  T value_at(std::size_t cell) {
    const auto real = [&](std::size_t at) { return numbers_.read<double>(cells_[at], lines_, at); };
    if constexpr (kIsComplex<T>) {
      return {real(cell), real(cell + 1)};
    } else if constexpr (std::is_integral_v<T>) {
      if (const auto whole = parse_whole(cells_[cell])) return *whole;
      lines_.fail(
          concat("the banner says integer, so a value must be one that fits int64, but is '",
                 excerpt(cells_[cell]), "'"));
    } else {
      return real(cell);
    }
  }

  const MtxHeader& header_;
  Lines& lines_;
  Cells cells_;
  NumberReader numbers_{kBlanks};
  std::int64_t count_ = 0;
};

template <class T>
Array read_array(const MtxHeader& header, Lines& lines) {
  const Shape& shape = header.shape;
  // Only an empty matrix gets this far with such a shape.
  if (!checked_bytes(dtype_of<T>(), shape)) lines.fail(concat("no array can have shape ", shape));
  const Array array = lines.source().allocate(dtype_of<T>(), shape);
  T* const matrix = array.mutable_data<T>();
  const bool is_general = header.symmetry == Symmetry::kGeneral;
  Entries<T> entries(header, lines);
  for (std::int64_t column = 0; column < shape[1] && shape[0] > 0; ++column) {
    std::int64_t row = is_general ? 0 : column;
    if (header.symmetry == Symmetry::kSkew) matrix[row++ * shape[1] + column] = 0;
    for (; row < shape[0]; ++row) {
      const T value = entries.next().value;
      if (row == column) entries.check_diagonal(value);
      if (!is_general) matrix[column * shape[1] + row] = entries.mirrored(value);
      matrix[row * shape[1] + column] = value;
    }
  }
  entries.finish();
  return array;
}

/// Either triangle may be the stored one. With both, there is no telling whether the writer meant
/// them to be mirrored.
class OneTriangle {
 public:
  void add(bool is_lower, const Lines& line) {
    if (first_line_ == 0) {
      first_line_ = line.number();
      is_lower_ = is_lower;
    }
    if (is_lower == is_lower_) return;
    line.fail(
        concat("a matrix with a symmetry must store one triangle, but this entry lies across ",
               "the diagonal from that of line ", first_line_,
               "; if the file has every entry, call the matrix general"));
  }

 private:
  std::int64_t first_line_ = 0;
  bool is_lower_ = false;
};

template <class T>
Triplets read_coordinates(const MtxHeader& header, Lines& lines, Share share) {
  const std::int64_t first = even_start(header.entries, share.count, share.index);
  const std::int64_t end = even_start(header.entries, share.count, share.index + 1);
  const bool is_general = header.symmetry == Symmetry::kGeneral;
  const Shape room{(is_general ? 1 : 2) * (end - first)};
  const Array rows = lines.source().allocate(DType::kInt64, room);
  const Array columns = lines.source().allocate(DType::kInt64, room);
  const Array values = lines.source().allocate(dtype_of<T>(), room);
  std::int64_t count = 0;
  const auto add = [&count, to_rows = rows.mutable_data<std::int64_t>(),
                    to_columns = columns.mutable_data<std::int64_t>(),
                    to_values = values.mutable_data<T>()](std::int64_t i, std::int64_t j, T value) {
    to_rows[count] = i;
    to_columns[count] = j;
    to_values[count++] = value;
  };

  Entries<T> entries(header, lines);
  OneTriangle triangle;
  for (std::int64_t entry = 0; entry < header.entries; ++entry) {
    const auto [indices, value] = entries.next();
    const std::int64_t row = indices[0] - 1;
    const std::int64_t column = indices[1] - 1;
    if (row == column) entries.check_diagonal(value);
    const bool is_kept = first <= entry && entry < end;
    if (is_kept) add(row, column, value);
    if (is_general || row == column) continue;
    triangle.add(row > column, lines);
    if (const T mirrored = entries.mirrored(value); is_kept) add(column, row, mirrored);
  }
  entries.finish();
  return {header.shape, slice(rows, 0, 0, count), slice(columns, 0, 0, count),
          slice(values, 0, 0, count)};
}

Stored parse(std::string_view text, const ByteSource& source, Share share) {
  Lines lines(text, source);
  const MtxHeader header = read_mtx_header(lines);
  const auto read_as = [&]<class T>(T) -> Stored {
    if (header.has_coordinates) return read_coordinates<T>(header, lines, share);
    return read_array<T>(header, lines);
  };
  switch (header.field) {
    case Field::kInteger: return read_as(std::int64_t{});
    case Field::kComplex: return read_as(std::complex<double>{});
    default: return read_as(double{});
  }
}

}  // namespace

Stored read_mtx(ByteSource& source) { return parse(read_decoded(source), source, {}); }

Stored read_mtx_share(ByteSource& source, Share share) {
  if (const std::shared_ptr<const void> mapped = source.map_rest()) {
    const std::string_view text(static_cast<const char*>(mapped.get()), source.remaining());
    // So it has no byte-order mark.
    if (text.starts_with('%')) return parse(text, source, share);
  }
  return parse(read_decoded(source), source, share);
}

}  // namespace numkiln::io
