#pragma once

#include <optional>
#include <vector>

#include "neighbors/backends.hpp"

namespace numkiln::neighbors {

/// The indices, in order, of some of the `rows`: at least all that are no further from a query than
/// the last of its `distances`. Nothing if few could be left out. The space is open and no cosine.
std::optional<std::vector<Int64>> cull(cpu::Context& context, const Space& space, const Array& rows,
                                       const Array& queries, const Array& distances);

}  // namespace numkiln::neighbors
