// Two formats share the ending. A surveyor's XYZ is a table. Chemistry's has the number of atoms, a
// title, and then an element and a position in each line.

#include "io/xyz.hpp"

#include <algorithm>
#include <optional>

#include "core/text.hpp"
#include "io/text/encoding.hpp"
#include "io/text/letters.hpp"
#include "io/text/separator.hpp"
#include "io/text/table.hpp"
#include "io/xyz_columns.hpp"

namespace numkiln::io {
namespace {

Array read_points(const Layout& layout, const Names& fields, const ByteSource& source) {
  if (!fields.empty() || has_x_y_and_z(layout.names)) {
    return read_table(layout, find_fields_or_positions(layout.names, fields, source));
  }
  const std::size_t first = layout.margin;
  const std::size_t width = layout.names.size() - first;
  if (width < 3) {
    layout.first_row.fail(concat("a point needs 3 cells, but '", excerpt(layout.first_row.text()),
                                 "' has ", width, "; to read fewer, choose them with fields"));
  }
  require_x_named_first(layout);
  const Array points = read_table(layout, {first, first + 1, first + 2});
  require_no_point_numbers(layout, points);
  return points;
}

std::optional<std::int64_t> atom_count(const Lines& line) {
  for (const char separator : kSeparators) {
    const Cells cells = filled_cells(line.text(), separator);
    const auto count = cells.size() == 1 ? parse_integer<std::int64_t>(cells[0]) : std::nullopt;
    if (count && *count >= 0) return count;
  }
  return std::nullopt;
}

/// The value of the key Properties in the title of extended XYZ.
std::optional<std::string_view> find_properties(std::string_view title) {
  constexpr std::string_view kKey = "properties";
  const std::string lower = lower_case(title);
  for (auto at = lower.find(kKey); at != std::string::npos; at = lower.find(kKey, at + 1)) {
    if (at > 0 && !is_blank(title[at - 1]) && title[at - 1] != '"') continue;
    std::string_view rest = trim(title.substr(at + kKey.size()));
    if (!rest.starts_with('=')) continue;
    rest.remove_prefix(std::min(rest.find_first_not_of("=\" \t"), rest.size()));
    return rest.substr(0, rest.find_first_of("\" \t"));
  }
  return std::nullopt;
}

/// species:S:1:pos:R:3:forces:R:3 gives species, x, y, z, forces_0, forces_1 and forces_2.
Names declared_names(std::string_view properties, const Lines& title) {
  const Cells parts = filled_cells(properties, ':');
  Names names;
  for (std::size_t at = 0; at == 0 || at < parts.size(); at += 3) {
    const auto count =
        at + 2 < parts.size() ? parse_integer<std::size_t>(parts[at + 2]) : std::nullopt;
    if (!count || *count == 0 ||
        *count > kMostDeclaredFields - std::min(names.size(), kMostDeclaredFields)) {
      title.fail("Properties must be a list of name:type:columns, such as species:S:1:pos:R:3");
    }
    if (*count == 3 && lower_case(parts[at]) == "pos") {
      names.insert(names.end(), {"x", "y", "z"});
      continue;
    }
    for (std::size_t index = 0; index < *count; ++index) {
      names.push_back(name_of_part(parts[at], index, *count));
    }
  }
  return names;
}

/// An element may be a number, but then nothing may follow the position: the line might as well be
/// x, y, z and a colour, or a serial number, a type and x, y, z.
Names implied_names(const Lines& atom, char separator, bool needs_names) {
  const Cells cells = filled_cells(atom.text(), separator);
  if (cells.size() < 3) atom.fail("an atom needs an element and three coordinates");
  const bool starts_with_number = spells_number(cells[0]);
  if (starts_with_number && cells.size() == 3) return {"x", "y", "z"};
  if (starts_with_number && (cells.size() > 4 || !parse_integer<std::uint8_t>(cells[0]))) {
    if (!needs_names) return Names(cells.size());
    atom.fail("nothing tells which of these numbers are x, y and z; choose them with fields");
  }
  if (cells.size() < 4) atom.fail("an atom needs an element and three coordinates");
  Names names{"species", "x", "y", "z"};
  names.resize(cells.size());
  return names;
}

Layout layout_of_atoms(const Lines& title, const Names& fields) {
  Lines atom = title;
  const bool has_atoms = atom.next_content();
  const char separator = find_separator({&atom, 1});
  // Tabs only align the columns here, so two in a row leave no empty cell.
  Layout layout{title,
                atom,
                separator == '\t' ? kBlanks : separator,
                {"species", "x", "y", "z"},
                atom.number()};
  if (const auto properties = find_properties(title.text())) {
    layout.names = declared_names(*properties, title);
    layout.model_line = title.number();
  } else if (has_atoms) {
    layout.names = implied_names(atom, layout.separator, fields.empty());
  }
  return layout;
}

Array read_atoms(const Lines& count_line, std::int64_t count, const Names& fields) {
  Lines line = count_line;
  line.next();
  const Layout layout = layout_of_atoms(line, fields);
  const bool is_implied = fields.empty() && !find_properties(line.text());
  TableReader reader(layout, find_fields_or_positions(layout.names, fields, line.source()));
  while (reader.row_count() < count) {
    if (reader.add_plain(line)) continue;
    if (!line.next_content()) {
      count_line.fail(concat("it announces ", count, " atoms, but ", reader.row_count(),
                             " follow the title in line ", count_line.number() + 1));
    }
    reader.add(line);
  }
  if (line.next_content()) {
    line.fail(atom_count(line)
                  ? "a second frame starts here; put each frame in a file of its own"
                  : concat("more follows the ", count, " atoms that the file announces"));
  }
  const Array positions = reader.finish();
  if (is_implied) require_no_nuclear_charges(layout, positions);
  return positions;
}

}  // namespace

Array read_xyz(ByteSource& source, const Names& fields) {
  const Lines start(read_decoded(source), source);
  Lines first = start;
  const auto count = first.next_content() ? atom_count(first) : std::nullopt;
  return count ? read_atoms(first, *count, fields)
               : read_points(find_layout(start), fields, source);
}

void write_xyz(const Array& array, Output& output) {
  const Rows rows(array, "an XYZ file");
  rows.require_points();
  write_table(rows, ' ', output);
}

}  // namespace numkiln::io
