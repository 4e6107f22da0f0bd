#pragma once

// Finds the columns that a caller asks for.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "io/byte_source.hpp"

namespace numkiln::io {

using Names = std::vector<std::string>;
/// Positions among names, from 0.
using Columns = std::vector<std::size_t>;

/// The numbers that a header may give a point by counts, which would else take any memory.
inline constexpr std::size_t kMostDeclaredFields = 65536;

/// A field of `count` numbers has name_0, name_1 and so on. A single one has the name alone.
std::string name_of_part(std::string_view field, std::size_t index, std::size_t count);

/// A name matches in any case, and without a unit in brackets: "X (m)" is x.
bool has_field(const Names& names, std::string_view field);
bool has_x_y_and_z(const Names& names);

/// The column of each field, or those of x, y and z if there are no fields. Fails if one is missing
/// or is not unique.
Columns find_fields(const Names& names, const Names& fields, const ByteSource& source);

/// The same, where a field may also be a position.
Columns find_fields_or_positions(const Names& names, const Names& fields, const ByteSource& source);

}  // namespace numkiln::io
