#pragma once

// An XYZ file seldom names its columns. These fail where the one taken for x may be something else.

#include "io/text/layout.hpp"
#include "numkiln/array.hpp"

namespace numkiln::io {

/// Judges a table of three or more columns by its header.
void require_x_named_first(const Layout& layout);

/// Judges it by `points`, its first three columns.
void require_no_point_numbers(const Layout& layout, const Array& points);

/// GAMESS and others write a nuclear charge between the element and its position. `positions` are
/// the first three numbers of each atom.
void require_no_nuclear_charges(const Layout& layout, const Array& positions);

}  // namespace numkiln::io
