#include "io/text/number_reader.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace numkiln::io {

void NumberReader::learn_mark(std::string_view cell, const Lines& line) {
  const auto* const mark =
      std::ranges::find_if(cell, [](char letter) { return letter == '.' || letter == ','; });
  if (mark == cell.end()) {
    has_unmarked_ = true;
    return;
  }
  if (!first_marked_) {
    first_marked_ = {cell, line};
    mark_ = *mark;
  }
  // Semicolons are the separator of the countries that write decimal commas.
  const char usual_mark = separator_ == ';' ? ',' : '.';
  mark_is_certain_ = mark_ == usual_mark || !has_digit_groups(cell);
}

void NumberReader::require_certain_mark() const {
  if (mark_is_certain_ || !first_marked_) return;
  // Three decimals on every number are a fixed format.
  if (mark_ == '.' && !has_unmarked_) return;
  first_marked_->line.fail(concat(
      "the ", mark_ == ',' ? "comma" : "point", " in '", excerpt(first_marked_->cell),
      "' may mark decimals or thousands, and no other number tells which; save the file with "
      "commas between cells, decimal points, and nothing between thousands"));
}

void NumberReader::fail(std::string_view cell, const Lines& line, std::size_t column) const {
  std::string reason = why_no_number(cell);
  if (first_marked_ && parse_real<double>(cell, mark_ == '.' ? ',' : '.') &&
      !parse_real<double>(cell, mark_)) {
    reason = concat("'", excerpt(cell), "' has another decimal mark than '",
                    excerpt(first_marked_->cell), "' in line ", first_marked_->line.number(),
                    "; use one mark, and nothing between thousands");
  }
  line.fail(concat("cell ", column + 1, ": ", reason));
}

}  // namespace numkiln::io
