#include "io/text/values.hpp"

#include <algorithm>
#include <array>

#include "io/text/letters.hpp"
#include "io/text/lines.hpp"
#include "io/text/numbers.hpp"

namespace numkiln::io {

bool is_value(std::string_view cell) {
  constexpr std::array<std::string_view, 9> kMissing{"NA",   "N/A",  "n/a",     "null", "NULL",
                                                     "None", "<NA>", "missing", "?"};
  return spells_number(cell) || starts_with_spreadsheet_error(cell) ||
         std::ranges::find(kMissing, cell) != kMissing.end();
}

bool resembles_value(std::string_view cell) {
  if (cell.empty() || is_value(cell) || cell == "-" || cell.starts_with("***")) return true;
  if (!is_letter(cell[0])) return std::ranges::any_of(cell, is_digit);
  return std::ranges::adjacent_find(cell, [](char left, char right) {
           return left == '.' && is_digit(right);
         }) != cell.end();
}

bool is_label(std::string_view cell) {
  // Plain numbers are the most common, and the quickest to tell.
  return !std::ranges::all_of(cell, is_digit) && !parse_real<double>(cell) && !is_value(cell);
}

}  // namespace numkiln::io
