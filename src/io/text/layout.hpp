#pragma once

#include <cstddef>
#include <cstdint>

#include "io/fields.hpp"
#include "io/text/lines.hpp"

namespace numkiln::io {

/// How a table of text is arranged.
struct Layout {
  /// Stands on the last line of the title or header, or before the text.
  Lines above_rows;
  Lines first_row;
  char separator;
  /// One for each column. Without a header, they are all empty.
  Names names;
  /// The line that sets the number of columns: the header, or else the first row.
  std::int64_t model_line;
  /// The columns at the left that have no name and no value.
  std::size_t margin = 0;
};

/// Looks at the first lines of a text. A line that may be a damaged row counts as a row, so that
/// reading fails on it: only what cannot be one is passed over as a title or a header.
Layout find_layout(const Lines& start);

}  // namespace numkiln::io
