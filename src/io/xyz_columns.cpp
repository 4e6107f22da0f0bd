#include "io/xyz_columns.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <vector>

#include "core/text.hpp"
#include "io/text/cells.hpp"
#include "io/text/letters.hpp"
#include "io/text/numbers.hpp"

namespace numkiln::io {
namespace {

/// Compares only the letters and digits before any unit, so "Point_ID" is pointid.
bool is_among(std::string_view name, std::initializer_list<std::string_view> words) {
  std::string letters = lower_case(name.substr(0, name.find_first_of("([")));
  std::erase_if(letters, [](char each) { return !is_letter(each) && !is_digit(each); });
  return std::ranges::find(words, letters) != words.end();
}

bool names_horizontal_axis(std::string_view name) {
  return is_among(name, {"x", "y", "e", "n", "east", "north", "easting", "northing", "lon", "long",
                         "lat", "longitude", "latitude"});
}

bool names_identifier(std::string_view name) {
  return is_among(
      name, {"id", "pid", "fid", "ptid", "pointid", "pointno", "pointnumber", "index", "idx"});
}

/// These may also start a title, as in "Point cloud of hall".
bool may_name_identifier(std::string_view name) {
  return is_among(name, {"p", "pt", "pnt", "point", "no", "nr", "num", "number", "name", "label",
                         "station", "node", "row"});
}

bool is_whole(double value) { return value == std::floor(value); }

std::vector<double> column_of(const Array& points, std::int64_t column) {
  const auto* const values = points.data<double>();
  std::vector<double> result(points.shape()[0]);
  for (std::int64_t row = 0; row < std::ssize(result); ++row)
    result[row] = values[3 * row + column];
  return result;
}

/// Surveyors skip, reorder and now and then repeat their numbers. The x of a grid repeats far more.
bool look_like_identifiers(std::vector<double> numbers, const std::vector<double>& next_column) {
  constexpr std::size_t kFewestToRise = 3;
  const bool rise = std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end();
  if (rise && numbers.size() >= kFewestToRise) return true;
  const auto has_fraction = [](double value) { return std::isfinite(value) && !is_whole(value); };
  if (std::ranges::none_of(next_column, has_fraction)) return false;
  std::ranges::sort(numbers);
  return 2 * std::ranges::unique(numbers).size() < numbers.size();
}

}  // namespace

void require_x_named_first(const Layout& layout) {
  const Names& names = layout.names;
  const std::size_t first = layout.margin;
  const ByteSource& source = layout.first_row.source();
  const auto fail = [&](std::string_view reason) {
    source.fail(
        concat("line ", layout.model_line, ": ", reason, "; choose the columns with fields"));
  };
  if (has_field(names, "x") && has_field(names, "y")) {
    if (find_fields(names, {"x", "y"}, source) == Columns{first, first + 1}) return;
    fail("the header names no z, and does not start with x and y");
  }
  if (names[first].empty() && !names.back().empty()) {
    fail("the first column has no name, so it may number the rows");
  }
  if (names_identifier(names[first]) ||
      (names_horizontal_axis(names[first + 1]) && names_horizontal_axis(names[first + 2]))) {
    fail(
        concat("the header starts with '", excerpt(names[first]), "', which may be no coordinate"));
  }
}

void require_no_point_numbers(const Layout& layout, const Array& points) {
  const Names& names = layout.names;
  const std::size_t first = layout.margin;
  if (names.size() == first + 3) return;
  if (names_horizontal_axis(names[first]) && names_horizontal_axis(names[first + 1])) return;
  const std::vector<double> numbers = column_of(points, 0);
  if (!std::ranges::all_of(numbers, is_whole)) return;
  if (may_name_identifier(names[first]) || look_like_identifiers(numbers, column_of(points, 1))) {
    layout.first_row.fail(
        "the first column may be x, or may number the rows; choose the columns with fields");
  }
}

void require_no_nuclear_charges(const Layout& layout, const Array& positions) {
  constexpr double kHeaviestElement = 118;
  constexpr std::size_t kFourthNumber = 4;
  if (layout.names.size() <= kFourthNumber) return;
  // A core potential lowers the charge, so it need not be the atomic number.
  std::map<std::string_view, double> charges;
  Lines atom = layout.above_rows;
  for (const double first : column_of(positions, 0)) {
    if (!is_whole(first) || first < 1 || first > kHeaviestElement) return;
    Cells cells;
    while (cells.empty() && atom.next_content())
      cells = filled_cells(atom.text(), layout.separator);
    if (cells.size() <= kFourthNumber || !spells_number(cells[kFourthNumber])) return;
    if (charges.try_emplace(cells[0], first).first->second != first) return;
  }
  layout.first_row.fail(
      "the first number may be x, or the charge of the nucleus; choose the columns with fields");
}

}  // namespace numkiln::io
