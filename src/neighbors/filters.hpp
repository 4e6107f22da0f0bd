#pragma once

// When a scan may filter, and with what margin.

#include "neighbors/margin.hpp"
#include "neighbors/space.hpp"

namespace numkiln::neighbors {

/// Only an open space of squares has an expanded form. In very many dimensions its margin would
/// let everything through.
bool can_filter(const Space& space);

/// For scores in the points' own type.
Margin margin_in_own_type(const Space& space);

/// For float32 coordinates that are scaled and rounded to integers, whose scores are exact.
Margin margin_in_integers(const Space& space);

/// For coordinates in half precision, with subnormals dropped, and scores from tensor cores whose
/// last `lost_bits` are overwritten.
Margin margin_in_half_precision(const Space& space, int lost_bits);

}  // namespace numkiln::neighbors
