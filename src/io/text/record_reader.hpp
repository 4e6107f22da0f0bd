#pragma once

#include <cstddef>
#include <cstdint>

#include "io/records.hpp"
#include "io/text/cells.hpp"
#include "io/text/lines.hpp"
#include "io/text/number_reader.hpp"

namespace numkiln::io {

/// Reads records that have a line each.
class RecordReader {
 public:
  explicit RecordReader(const Lines& header_end) : lines_(header_end) {}

  /// The next records, as bytes in this machine's order and without their lists.
  Array read(const Element& element);
  /// Fails if more follows.
  void finish();

 private:
  bool read_plain(const Element& element, char* record);
  void read_any(const Element& element, std::int64_t index, char* record);
  template <class T>
  T number(std::size_t cell);

  Lines lines_;
  Cells cells_;
  NumberReader numbers_{kBlanks};
};

}  // namespace numkiln::io
