#include "io/csv.hpp"

#include <algorithm>
#include <numeric>

#include "core/text.hpp"
#include "io/text/encoding.hpp"
#include "io/text/table.hpp"

namespace numkiln::io {
namespace {

/// Refuses a header that shows that some column is no coordinate, but not which are.
Columns usual_columns(const Layout& layout, const ByteSource& source) {
  const Names& names = layout.names;
  if (has_x_y_and_z(names)) return find_fields(names, {}, source);
  Columns columns(names.size() - layout.margin);
  std::iota(columns.begin(), columns.end(), layout.margin);
  if (has_field(names, "x") && has_field(names, "y")) {
    if (columns.size() == 2) return find_fields(names, {"x", "y"}, source);
    source.fail(concat("line ", layout.model_line, ": the header names x and y among other ",
                       "columns, but no z; choose the columns with fields"));
  }
  if (names[layout.margin].empty() && !names.back().empty()) {
    source.fail(concat("line ", layout.model_line, ": the first column has no name, so it may ",
                       "number the rows; choose the columns with fields"));
  }
  return columns;
}

}  // namespace

Array read_csv(ByteSource& source, const Names& fields) {
  const Layout layout = find_layout(Lines(read_decoded(source), source));
  return read_table(layout, fields.empty()
                                ? usual_columns(layout, source)
                                : find_fields_or_positions(layout.names, fields, source));
}

void write_csv(const Array& array, Output& output) {
  write_table(Rows(array, "a CSV file"), ',', output);
}

void write_tsv(const Array& array, Output& output) {
  write_table(Rows(array, "a TSV file"), '\t', output);
}

void write_txt(const Array& array, Output& output) {
  write_table(Rows(array, "a text file"), ' ', output);
}

}  // namespace numkiln::io
