#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "io/fields.hpp"
#include "io/output.hpp"
#include "io/text/cells.hpp"
#include "io/text/layout.hpp"
#include "io/text/number_reader.hpp"
#include "numkiln/array.hpp"

namespace numkiln::io {

/// Gathers some columns of a table, row by row.
class TableReader {
 public:
  TableReader(const Layout& layout, Columns columns);

  /// Takes any line below the header, be it a row, a comment or blank.
  void add(const Lines& line);
  /// Takes the line after `line` and moves on to it, if it is a usual row.
  bool add_plain(Lines& line);
  [[nodiscard]] std::int64_t row_count() const { return row_count_; }
  /// The rows as float64.
  [[nodiscard]] Array finish() const;

 private:
  /// There, a missing number leaves no separator behind.
  [[nodiscard]] bool is_within_one_column() const { return slots_.size() == 1 && row_count_ > 0; }
  void check_comment(const Lines& line);
  void check_commas(const Lines& line) const;
  void check_cells(const Lines& line);
  void check_first_row(const Lines& line) const;
  void check_last_row(const Lines& line) const;

  Layout layout_;
  Columns columns_;
  bool reads_first_column_;
  bool has_header_;
  NumberReader numbers_;
  Cells cells_;
  /// For each column, whether it is read, and its number in the last plain line.
  struct Slot {
    bool is_read = false;
    double value = 0;
  };
  std::vector<Slot> slots_;
  /// It has a row for each line that could be one.
  Array values_;
  double* next_value_;
  std::int64_t row_count_ = 0;
  std::optional<Lines> last_row_;
  /// Spreadsheets leave bare separators below a table; within it they are a row of missing values.
  std::optional<Lines> empty_row_;
  /// A comment such as "#12,1,2,3", which may be a row only if the first column has labels.
  std::optional<Lines> numbered_comment_;
  bool has_labels_ = false;
};

/// Reads every row up to the end of the text.
Array read_table(const Layout& layout, const Columns& columns);

void write_table(const Rows& rows, char separator, Output& output);

}  // namespace numkiln::io
