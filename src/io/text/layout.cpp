#include "io/text/layout.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "io/text/letters.hpp"
#include "io/text/numbers.hpp"
#include "io/text/separator.hpp"
#include "io/text/values.hpp"

namespace numkiln::io {
namespace {

/// Enough lines to get past any title, but few of a very wide table.
std::vector<Lines> sample_of(Lines lines) {
  constexpr std::size_t kFewestLines = 8;
  constexpr std::size_t kMostLines = 400;
  constexpr std::size_t kMostBytes = 64 * kKiB;
  std::vector<Lines> sample;
  std::size_t bytes = 0;
  while (sample.size() < (bytes < kMostBytes ? kMostLines : kFewestLines) && lines.next_content()) {
    sample.push_back(lines);
    bytes += lines.text().size();
  }
  return sample;
}

bool names_x_and_y(const Cells& cells) {
  const Names names(cells.begin(), cells.end());
  return has_field(names, "x") && has_field(names, "y");
}

bool is_one_number(const Lines& row) {
  return parse_real<double>(trim(row.text()), ',').has_value();
}

[[noreturn]] void refuse_comma(const Lines& row) {
  row.fail(concat("'", excerpt(row.text()), "' may be two numbers, or one with a decimal comma; ",
                  "name both columns, or use decimal points"));
}

/// A line that is surely a row.
struct TypicalRow {
  std::int64_t line = 0;
  /// With the empty ones at the end, which `width` does not count.
  Cells cells;
  std::size_t width = 0;
  std::ptrdiff_t numbers = 0;
};

/// The first with the most numbers, among the lines of the width that holds the most.
TypicalRow find_typical_row(std::span<const Lines> sample, char separator) {
  std::vector<TypicalRow> rows;
  std::map<std::size_t, std::ptrdiff_t> numbers_by_width;
  for (const Lines& line : sample) {
    TypicalRow& row = rows.emplace_back();
    row.line = line.number();
    split(line.text(), separator, row.cells);
    row.width = filled_count(row.cells);
    row.numbers = std::ranges::count_if(row.cells, spells_number);
    numbers_by_width[row.width] += row.numbers;
  }
  if (rows.empty()) return {};
  return std::ranges::max(rows, {}, [&](const TypicalRow& row) {
    return std::pair(numbers_by_width[row.width], row.numbers);
  });
}

/// For each column, whether it holds text in some row.
std::vector<bool> find_labels(std::span<const Lines> rows, char separator) {
  std::vector<bool> labels;
  for (const Lines& row : rows) {
    const Cells cells = filled_cells(row.text(), separator);
    if (std::ranges::none_of(cells, spells_number)) continue;
    labels.resize(std::max(labels.size(), cells.size()));
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (is_label(cells[column])) labels[column] = true;
    }
  }
  return labels;
}

/// Judges the first lines of a text by a typical row.
class Heading {
 public:
  explicit Heading(const Lines& start)
      : start_(start),
        sample_(sample_of(start)),
        separator_(find_separator(sample_)),
        typical_(find_typical_row(sample_, separator_)) {}

  [[nodiscard]] Layout layout() const {
    if (typical_.numbers == 0) start_.source().fail("it has no row of numbers");
    // The typical row ends both searches at the latest.
    for (const Lines& line : sample_) {
      if (const auto names = header_of_points(line)) return below_header(line, *names);
      if (2 * std::ranges::count_if(cells_of(line), is_value) > typical_.numbers) break;
    }
    const auto first_row =
        std::ranges::find_if(sample_, [&](const Lines& line) { return may_be_row(line); });
    const std::span<const Lines> above(sample_.begin(), first_row);
    const std::vector<bool> labels = find_labels({first_row, sample_.end()}, separator_);
    const auto lacks_numbers = [&](const Lines& line) { return may_lack_numbers(line, labels); };
    for (const Lines& line : above) {
      if (lacks_numbers(line)) continue;
      // Any title may have as many words as there are columns, so there only the last line counts.
      // In a single column, though, one damaged cell makes a line look like a header.
      if (separator_ == kBlanks && typical_.width > 1 && &line != &above.back()) continue;
      if (const Cells names = cells_of(line); fits(names)) return below_header(line, names);
    }
    if (const auto line = std::ranges::find_if(above, lacks_numbers); line != above.end()) {
      line->fail(concat("'", excerpt(line->text()), "' may be a row whose numbers are missing or ",
                        "damaged; write nan for each, or start a title or header with #"));
    }
    const bool has_title =
        std::ranges::any_of(above, [&](const Lines& line) { return !cells_of(line).empty(); });
    if (has_title) require_title(above.back(), *first_row);
    const std::span<const Lines> rows(first_row, sample_.end());
    if (has_title) require_no_row_numbers(above.back(), rows);
    require_no_column_numbers(rows);
    require_no_split_decimals(rows);
    return make_layout(has_title ? above.back() : start_, *first_row, header_in_comment(*first_row),
                       first_row->number());
  }

 private:
  [[nodiscard]] Cells cells_of(const Lines& line) const {
    return filled_cells(line.text(), separator_);
  }

  /// The last columns may have names and no values.
  [[nodiscard]] bool fits(const Cells& names) const {
    return names.size() >= typical_.width && names.size() <= typical_.cells.size();
  }

  [[nodiscard]] bool may_be_row(const Lines& line) const {
    const Cells cells = cells_of(line);
    if (cells.empty()) return false;
    if (std::ranges::all_of(cells, resembles_value)) return true;
    const std::ptrdiff_t values = std::ranges::count_if(cells, is_value);
    return values > 0 && (resembles_value(cells[0]) || cells.size() == typical_.width ||
                          2 * values > typical_.numbers);
  }

  /// Whether a line is as wide as the rows, and has words only where they have labels.
  [[nodiscard]] bool may_lack_numbers(const Lines& line, const std::vector<bool>& labels) const {
    Cells cells;
    split(line.text(), separator_, cells);
    if (cells.size() < typical_.width) return false;
    if (filled_count(cells) == 0) return has_quote(line.text());
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const bool has_labels = column < labels.size() && labels[column];
      if (!has_labels && !resembles_value(cells[column])) return false;
    }
    return true;
  }

  /// People type a header with other separators than their program wrote.
  [[nodiscard]] std::optional<Cells> names_of_points(std::string_view text) const {
    for (const char separator : kSeparators) {
      Cells names = filled_cells(text, separator);
      if (fits(names) && names_x_and_y(names)) return names;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Cells> header_of_points(const Lines& line) const {
    // In a row, x and y may be labels.
    const bool is_row = std::ranges::count_if(cells_of(line), spells_number) >= typical_.numbers;
    return is_row ? std::nullopt : names_of_points(line.text());
  }

  /// As NumPy and CloudCompare write it: the last comment that names x and y, or else that fits.
  [[nodiscard]] Cells header_in_comment(const Lines& first_row) const {
    Cells header;
    for (Lines line = start_; line.next() && line.number() < first_row.number();) {
      if (!is_comment(line.text())) continue;
      const std::string_view text = without_comment_sign(line.text());
      const Cells names = names_of_points(text).value_or(filled_cells(text, separator_));
      if (!fits(names) || std::ranges::all_of(names, resembles_value)) continue;
      if (names_x_and_y(names) || !names_x_and_y(header)) header = names;
    }
    return header;
  }

  /// A header that does not fit may mean that commas split the numbers.
  void require_title(const Lines& line, const Lines& first_row) const {
    const Cells cells = cells_of(line);
    if (line.number() + 1 < first_row.number() && !names_x_and_y(cells)) return;
    const bool is_header =
        separator_ == kBlanks ? names_x_and_y(cells) && typical_.width != 3 : cells.size() > 1;
    if (is_header) {
      line.fail(concat("the header has ", cells.size(), " names, but line ", typical_.line, " has ",
                       typical_.width, " cells; if it is a title, start it with #"));
    }
    const auto is_above_or_one = [&](const Lines& row) {
      return row.number() <= line.number() || is_one_number(row);
    };
    if (separator_ == ',' && !cells.empty() && std::ranges::all_of(sample_, is_above_or_one))
      refuse_comma(first_row);
  }

  /// R and pandas print the numbers of the rows in a first column that has no name.
  void require_no_row_numbers(const Lines& title, std::span<const Lines> rows) const {
    if (title.number() + 1 < rows[0].number() || cells_of(title).size() + 1 != typical_.width)
      return;
    const auto is_numbered = [&](const Lines& row) {
      const Cells cells = cells_of(row);
      return cells.empty() || std::ranges::all_of(cells[0], is_digit);
    };
    if (!std::ranges::all_of(rows, is_numbered)) return;
    title.fail(
        "it may be a header that leaves out a column of row numbers; name that column too, or "
        "start a title with #");
  }

  /// One column with decimal commas looks like two. A zero that only a fraction needs tells.
  void require_no_split_decimals(std::span<const Lines> rows) const {
    if (separator_ != ',' || !std::ranges::all_of(rows, is_one_number)) return;
    for (const Lines& row : rows) {
      const Cells cells = cells_of(row);
      if (cells.size() != 2) continue;
      if (cells[0] == "-0" || (cells[1].size() > 1 && cells[1].starts_with('0'))) refuse_comma(row);
    }
  }

  /// pandas names columns 0, 1, 2 by default, and writes every real number with its point.
  void require_no_column_numbers(std::span<const Lines> rows) const {
    const Cells first = cells_of(rows[0]);
    if (rows.size() < 2) return;
    for (std::size_t column = 0; column < first.size(); ++column) {
      if (first[column] != concat(column)) return;
    }
    const auto is_real = [](std::string_view cell) {
      return cell.find_first_of(".,e") != std::string_view::npos;
    };
    const auto is_all_real = [&](const Lines& row) {
      return std::ranges::all_of(cells_of(row), is_real);
    };
    if (!std::ranges::all_of(rows.subspan(1), is_all_real)) return;
    rows[0].fail("it may be a row, or the numbers of the columns; write 0.0, or start it with #");
  }

  [[nodiscard]] Layout below_header(const Lines& header, const Cells& names) const {
    Lines row = header;
    row.next_content();
    return make_layout(header, row, names, header.number());
  }

  [[nodiscard]] Layout make_layout(const Lines& above_rows, const Lines& first_row,
                                   const Cells& header, std::int64_t model_line) const {
    Layout layout{above_rows, first_row, separator_, {header.begin(), header.end()}, model_line};
    if (header.empty()) layout.names.resize(cells_of(first_row).size());
    while (layout.margin + 1 < layout.names.size() && layout.names[layout.margin].empty() &&
           typical_.cells[layout.margin].empty()) {
      ++layout.margin;
    }
    return layout;
  }

  Lines start_;
  std::vector<Lines> sample_;
  char separator_;
  TypicalRow typical_;
};

}  // namespace

Layout find_layout(const Lines& start) { return Heading(start).layout(); }

}  // namespace numkiln::io
