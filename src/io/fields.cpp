#include "io/fields.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "io/text/letters.hpp"

namespace numkiln::io {
namespace {

std::string without_unit(std::string_view name) {
  if (name.ends_with(')') || name.ends_with(']')) name = name.substr(0, name.find_last_of("(["));
  return lower_case(trim(name));
}

/// The exact matches, or else the loose ones.
Columns matches(const Names& names, std::string_view field) {
  Columns exact;
  Columns loose;
  const std::string lower = lower_case(field);
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (names[column].empty()) continue;
    if (names[column] == field) exact.push_back(column);
    if (lower_case(names[column]) == lower || without_unit(names[column]) == lower) {
      loose.push_back(column);
    }
  }
  return exact.empty() ? loose : exact;
}

std::string describe(const Names& names) {
  constexpr std::size_t kMostShown = 32;
  if (std::ranges::all_of(names, &std::string::empty)) return "its columns have no names";
  std::string text = "it has";
  for (std::size_t column = 0; column < std::min(names.size(), kMostShown); ++column) {
    text += concat(column == 0 ? " '" : ", '", excerpt(names[column]), "'");
  }
  return names.size() > kMostShown ? concat(text, " and more") : text;
}

Columns find_columns(const Names& names, const Names& fields, bool by_position,
                     const ByteSource& source) {
  Columns columns;
  for (const std::string& field : fields.empty() ? Names{"x", "y", "z"} : fields) {
    Columns found = matches(names, field);
    const auto position = parse_integer<std::size_t>(field);
    if (by_position && position && *position < names.size() && found != Columns{*position}) {
      found.push_back(*position);
    }
    if (found.size() > 1) {
      source.fail(concat("'", excerpt(field), "' may mean column ", found[0], " or ", found[1],
                         ", counted from 0"));
    }
    if (found.empty()) {
      source.fail(concat("it has no field '", excerpt(field), "': ", describe(names),
                         by_position ? concat("; positions go from 0 to ", names.size() - 1) : ""));
    }
    columns.push_back(found[0]);
  }
  return columns;
}

}  // namespace

std::string name_of_part(std::string_view field, std::size_t index, std::size_t count) {
  // More would let a long name with a large count take any memory.
  constexpr std::size_t kLongestRepeated = 256;
  return count == 1 ? std::string(field) : concat(field.substr(0, kLongestRepeated), "_", index);
}

bool has_field(const Names& names, std::string_view field) {
  return !matches(names, field).empty();
}

bool has_x_y_and_z(const Names& names) {
  return has_field(names, "x") && has_field(names, "y") && has_field(names, "z");
}

Columns find_fields(const Names& names, const Names& fields, const ByteSource& source) {
  return find_columns(names, fields, false, source);
}

Columns find_fields_or_positions(const Names& names, const Names& fields,
                                 const ByteSource& source) {
  return find_columns(names, fields, true, source);
}

}  // namespace numkiln::io
