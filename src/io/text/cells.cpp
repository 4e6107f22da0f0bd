#include "io/text/cells.hpp"

#include <algorithm>

#include "io/text/letters.hpp"
#include "io/text/lines.hpp"

namespace numkiln::io {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

/// A comment needs a number and a blank before it, since "1.#INF" and "Point #" hold none.
std::string_view without_comment(std::string_view line) {
  for (std::size_t at = line.find('#', 1); at != kNowhere; at = line.find('#', at + 1)) {
    const std::string_view before = trim(line.substr(0, at));
    if (line[at - 1] != ' ' && !line.substr(at - 1).starts_with("\t# ")) continue;
    if (before.empty() || (!is_digit(before.back()) && before.back() != '.')) continue;
    if (std::ranges::count(before, '"') % 2 == 0 && is_comment(line.substr(at))) {
      return {line.begin(), before.end()};
    }
  }
  return line;
}

/// Where the quote that opens `text` closes. Two quotes in a row stand for one.
std::size_t closing_quote(std::string_view text) {
  std::size_t at = text.find('"', 1);
  while (at != kNowhere && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  return at;
}

std::size_t end_of_cell(std::string_view text, char separator, std::size_t from) {
  if (separator != kBlanks) return std::min(text.find(separator, from), text.size());
  while (from < text.size() && !is_blank(text[from])) ++from;
  return from;
}

}  // namespace

bool split(std::string_view line, char separator, Cells& cells) {
  cells.clear();
  line = without_comment(line);
  if (separator == kBlanks) line = trim(line);
  bool closed = true;
  while (true) {
    while (!line.empty() && is_blank(line[0]) && (line[0] == ' ' || separator != '\t')) {
      line.remove_prefix(1);
    }
    std::size_t quote = line.starts_with('"') ? closing_quote(line) : 0;
    if (quote == kNowhere) {
      closed = false;
      quote = 0;
    }
    const std::size_t end = end_of_cell(line, separator, quote);
    const std::string_view cell = trim(line.substr(0, end));
    const bool quoted = quote > 0 && cell.size() == quote + 1;
    cells.push_back(quoted ? trim(cell.substr(1, quote - 1)) : cell);
    if (end == line.size()) return closed;
    line.remove_prefix(end + 1);
  }
}

Cells filled_cells(std::string_view line, char separator) {
  Cells cells;
  split(line, separator, cells);
  cells.resize(filled_count(cells));
  return cells;
}

std::size_t filled_count(std::span<const std::string_view> cells) {
  std::size_t count = cells.size();
  while (count > 0 && cells[count - 1].empty()) --count;
  return count;
}

}  // namespace numkiln::io
