#include "io/text/lines.hpp"

#include <algorithm>

#include "core/interrupt.hpp"
#include "core/text.hpp"
#include "io/text/letters.hpp"

namespace numkiln::io {

bool Lines::next() {
  if (rest_.empty()) return false;
  const auto* const end = std::ranges::find_if(
      rest_, [](char letter) { return letter == '\n' || letter == '\r' || letter == '\0'; });
  next_of_length(end - rest_.begin());
  return true;
}

void Lines::next_of_length(std::size_t length) {
  if (++number_ % 256 == 0) check_interrupt();
  text_ = rest_.substr(0, length);
  rest_.remove_prefix(length);
  if (rest_.starts_with('\0')) {
    fail("it holds a null byte, so the file is binary, damaged, or UTF-16 with no byte-order mark");
  }
  // Python's csv module ends lines so on Windows, unless it is told not to.
  if (rest_.starts_with("\r\r\n")) rest_.remove_prefix(1);
  if (rest_.starts_with('\r')) rest_.remove_prefix(1);
  if (rest_.starts_with('\n')) rest_.remove_prefix(1);
}

bool Lines::next_content() {
  while (next()) {
    if (!trim(text_).empty() && !is_comment(text_)) return true;
  }
  return false;
}

std::int64_t Lines::count_rest() const {
  if (rest_.empty()) return 0;
  // Sums of one byte let the compiler take a whole vector at a time.
  constexpr std::size_t kStretch = 240;
  std::int64_t count = 1;
  for (std::size_t first = 0; first + 1 < rest_.size(); first += kStretch) {
    const std::size_t end = std::min(first + kStretch, rest_.size() - 1);
    std::uint8_t ends = 0;
    for (std::size_t at = first; at < end; ++at) {
      const char next = rest_[at + 1];
      ends += static_cast<std::uint8_t>(rest_[at] == '\n' || (rest_[at] == '\r' && next != '\n'));
    }
    count += ends;
  }
  return count;
}

void Lines::fail(std::string_view reason) const {
  source_->fail(concat("line ", number_, ": ", reason));
}

bool is_comment(std::string_view text) {
  text = trim(text);
  if (text.starts_with('#')) return !starts_with_spreadsheet_error(text);
  return text.starts_with('%') || text.starts_with("//");
}

std::string_view without_comment_sign(std::string_view text) {
  text = trim(text);
  return text.substr(std::min(text.find_first_not_of("#%/"), text.size()));
}

bool starts_with_spreadsheet_error(std::string_view text) {
  if (!text.starts_with('#')) return false;
  const std::string_view cell = text.substr(0, text.find_first_of(",;|\t "));
  // A number too wide for its column, unless it is a rule or a heading of hashes.
  if (cell.size() > 2 && cell.find_first_not_of('#') == std::string_view::npos) {
    return cell.size() + 1 < text.size() && text[cell.size()] != ' ' &&
           !is_letter(text[cell.size() + 1]);
  }
  // Spreadsheets translate their errors, but keep the capitals and the closing sign.
  const bool capitals =
      std::ranges::any_of(cell, is_capital) &&
      std::ranges::count_if(cell, is_letter) == std::ranges::count_if(cell, is_capital);
  return capitals &&
         (cell.ends_with('!') || cell.ends_with('?') || cell.starts_with("#N/") || cell == "#NV");
}

}  // namespace numkiln::io
