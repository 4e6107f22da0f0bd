#include "io/text/table.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "core/text.hpp"
#include "core/views.hpp"
#include "io/text/letters.hpp"
#include "io/text/plain_line.hpp"
#include "io/text/separator.hpp"
#include "io/text/values.hpp"

namespace numkiln::io {
namespace {

constexpr std::string_view kEmptyRow =
    "every cell of this row is empty; remove it, or write nan in each";

[[noreturn]] void refuse_comment(const Lines& line) {
  line.fail(concat("'", excerpt(line.text()), "' may be a comment, or a row whose label starts ",
                   "like one; put the label in double quotes, or remove the line"));
}

/// A row takes a line, and a byte for each cell.
std::int64_t most_rows(const Layout& layout) {
  const Lines& above = layout.above_rows;
  return std::min(above.count_rest(),
                  std::ssize(above.rest()) / std::max<std::int64_t>(std::ssize(layout.names), 1));
}

}  // namespace

TableReader::TableReader(const Layout& layout, Columns columns)
    : layout_(layout),
      columns_(std::move(columns)),
      reads_first_column_(std::ranges::count(columns_, std::size_t{0}) > 0),
      has_header_(!std::ranges::all_of(layout.names, &std::string::empty)),
      numbers_(layout.separator),
      slots_(layout.names.size()),
      values_(layout.above_rows.source().allocate(DType::kFloat64,
                                                  {most_rows(layout), std::ssize(columns_)})),
      next_value_(values_.mutable_data<double>()) {
  for (const std::size_t column : columns_) slots_[column].is_read = true;
}

bool TableReader::add_plain(Lines& line) {
  if (row_count_ == 0 || empty_row_ || layout_.margin > 0) return false;
  PlainLine plain(line.rest(), numbers_);
  std::string_view first_cell;
  for (Slot& slot : slots_) {
    std::string_view other;
    if (!(slot.is_read ? plain.take(slot.value)
                       : plain.take(&slot == slots_.data() ? first_cell : other)))
      return false;
  }
  if (!plain.finish()) return false;
  line.next_of_length(plain.length());
  if (!reads_first_column_ && !has_labels_) has_labels_ = is_label(first_cell);
  last_row_ = line;
  for (const std::size_t column : columns_) *next_value_++ = slots_[column].value;
  ++row_count_;
  return true;
}

void TableReader::add(const Lines& line) {
  if (is_comment(line.text())) {
    check_comment(line);
    return;
  }
  if (!split(line.text(), layout_.separator, cells_))
    line.fail("a quote is not closed in this line");
  if (filled_count(cells_) == 0) {
    if (has_quote(line.text())) line.fail(kEmptyRow);
    const bool is_blank_line =
        trim(line.text()).empty() && (cells_.size() == 1 || cells_.size() < layout_.names.size());
    if ((!is_blank_line || is_within_one_column()) && !empty_row_) empty_row_ = line;
    return;
  }
  if (empty_row_) empty_row_->fail(kEmptyRow);
  if (layout_.separator == ',') check_commas(line);
  check_cells(line);
  if (!reads_first_column_ && !has_labels_) has_labels_ = is_label(cells_[0]);
  if (row_count_ == 0) check_first_row(line);
  last_row_ = line;
  for (const std::size_t column : columns_) {
    const auto value = numbers_.read<double>(cells_[column], line, column);
    *next_value_++ = value;
  }
  ++row_count_;
}

/// A label such as #ff0000 makes a row look like a comment.
void TableReader::check_comment(const Lines& line) {
  const std::string_view text = trim(line.text());
  if (is_within_one_column() && text.size() > 2 &&
      text.find_first_not_of('#') == std::string_view::npos)
    line.fail("it may be a number that was too wide for its cell; widen that, or remove the line");
  if (reads_first_column_) return;
  split(line.text(), layout_.separator, cells_);
  const std::size_t width = layout_.names.size();
  if (cells_.size() < width || filled_count(cells_) > width) return;
  const auto is_number = [&](std::size_t column) { return spells_number(cells_[column]); };
  const auto may_be_number = [&](std::size_t column) { return resembles_value(cells_[column]); };
  if (std::ranges::none_of(columns_, is_number) || !std::ranges::all_of(columns_, may_be_number)) {
    return;
  }
  if (is_label(trim(without_comment_sign(cells_[0])))) refuse_comment(line);
  if (!numbered_comment_) numbered_comment_ = line;
}

void TableReader::check_commas(const Lines& line) const {
  const auto number = find_split_number(cells_, has_header_);
  if (!number) return;
  line.fail(concat(
      "'", excerpt(*number), "' may be one number or two, as another comma in this ",
      "line has a blank beside it; space all commas alike, and write numbers without commas"));
}

void TableReader::check_cells(const Lines& line) {
  const std::size_t width = layout_.names.size();
  // An editor may have turned the tabs of some lines into spaces.
  if (layout_.separator == '\t' && cells_.size() == 1) split(line.text(), kBlanks, cells_);
  if (cells_.size() < width || filled_count(cells_) > width) {
    const std::size_t count = cells_.size() < width ? cells_.size() : filled_count(cells_);
    const bool after_first_row = last_row_ && last_row_->number() == layout_.model_line;
    line.fail(concat("'", excerpt(line.text()), "' has ", count, count == 1 ? " cell" : " cells",
                     ", but line ", layout_.model_line, " has ", width,
                     after_first_row ? "; if that is a title, start it with #" : ""));
  }
  for (std::size_t column = 0; column < layout_.margin; ++column) {
    if (cells_[column].empty()) continue;
    line.fail(concat("cell ", column + 1, " holds a value, but is empty in other rows"));
  }
}

/// A word there may be no damage, so its message offers more.
void TableReader::check_first_row(const Lines& line) const {
  for (const std::size_t column : columns_) {
    if (cells_[column].empty() || spells_number(cells_[column])) continue;
    line.fail(concat("cell ", column + 1, ": ", why_no_number(cells_[column]),
                     "; to skip its line start that with #, and to skip its column use fields"));
  }
}

/// Beside a column of labels, a spreadsheet's totals would pass for a point.
void TableReader::check_last_row(const Lines& line) const {
  constexpr std::array<std::string_view, 6> kLabels{"total", "totals", "grand total",
                                                    "sum",   "mean",   "average"};
  for (std::string_view cell : filled_cells(line.text(), layout_.separator)) {
    if (cell.ends_with(':')) cell.remove_suffix(1);
    if (std::ranges::find(kLabels, lower_case(cell)) == kLabels.end()) continue;
    line.fail(
        concat("'", cell, "' may mark a summary of the other rows; remove or rename the row"));
  }
}

Array TableReader::finish() const {
  if (numbered_comment_ && has_labels_) refuse_comment(*numbered_comment_);
  if (last_row_) check_last_row(*last_row_);
  numbers_.require_certain_mark();
  return slice(values_, 0, 0, row_count_);
}

Array read_table(const Layout& layout, const Columns& columns) {
  TableReader reader(layout, columns);
  for (Lines line = layout.above_rows; !line.rest().empty();) {
    if (reader.add_plain(line)) continue;
    line.next();
    reader.add(line);
  }
  return reader.finish();
}

void write_table(const Rows& rows, char separator, Output& output) {
  std::string line;
  for (std::int64_t row = 0; row < rows.count(); ++row) {
    line.clear();
    for (std::int64_t column = 0; column < rows.width(); ++column) {
      rows.append_text(row, column, line);
      line += column + 1 < rows.width() ? separator : '\n';
    }
    output.append(line);
  }
}

}  // namespace numkiln::io
