#pragma once

#include "neighbors/division.hpp"

namespace numkiln::neighbors {

/// A search on a crew, whose results go to `home`.
Neighbors search_in_pieces(const runtime::Crew& crew, const Whole& whole, Device home);

}  // namespace numkiln::neighbors
