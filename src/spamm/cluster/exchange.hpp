#pragma once

// Tiles between ranks, each of which holds its own strips of a matrix on the worker of an errand.

#include "numkiln/triplets.hpp"
#include "spamm/matrix.hpp"
#include "spamm/plan.hpp"

namespace numkiln::tiled {

/// With the extremes of the whole.
Traits shared_traits(Traits own, const Ranks& ranks);

/// The entries of every rank that lie in this one's strips. They have been checked.
Triplets own_entries(const runtime::Errand& host, const Triplets& entries, DType dtype,
                     const Ranks& ranks);

/// The blocks of the other ranks that, transposed, lie in this one's strips.
Matrix columns_of_others(const runtime::Errand& errand, const Matrix& matrix, const Ranks& ranks);

/// The strips of b that this rank's strips of a meet, with their norms and without their tiles.
Matrix fetch_norms(const runtime::Errand& errand, const Matrix& a, const Matrix& b,
                   const Ranks& ranks);

/// The same with those tiles that the listed steps of a plan read. The blocks keep their entries.
Matrix fetch_tiles(const runtime::Errand& errand, const Matrix& norms_of_b, const Matrix& b,
                   const Plan& plan, const Ranks& ranks);

}  // namespace numkiln::tiled
