#pragma once

// The public functions on matrices of either form, for the bindings and the command. A result is a
// TileMatrix only if every input is one. With other ranks, every input is this rank's strips, as a
// TileMatrix.

#include <variant>

#include "numkiln/density.hpp"
#include "numkiln/spamm.hpp"
#include "runtime/cluster/ranks.hpp"

namespace numkiln::tiled {

using AnyMatrix = std::variant<Array, TileMatrix>;

SpammResult<AnyMatrix> multiply(const AnyMatrix& a, const AnyMatrix& b, const SpammOptions& options,
                                const runtime::Ranks& ranks = runtime::Ranks::alone());

InverseSqrtResult<AnyMatrix> inverse_sqrt_of(const AnyMatrix& s, const InverseSqrtOptions& options,
                                             const runtime::Ranks& ranks = runtime::Ranks::alone());

/// `z` takes the place of the options' `inverse_sqrt`, and has no say in the form of the result.
DensityResult<AnyMatrix> density_of(const AnyMatrix& h, const std::optional<AnyMatrix>& s,
                                    const std::optional<AnyMatrix>& z,
                                    const DensityOptions& options,
                                    const runtime::Ranks& ranks = runtime::Ranks::alone());

/// Any rank may give any entries.
TileMatrix from_entries(const Triplets& given, const TileMatrixOptions& options,
                        const runtime::Ranks& ranks = runtime::Ranks::alone());
double trace_of(const TileMatrix& matrix, const runtime::Ranks& ranks = runtime::Ranks::alone());
TileMatrix transpose_of(const TileMatrix& matrix,
                        const runtime::Ranks& ranks = runtime::Ranks::alone());

/// The norms of the tiles that are present, with tiles for rows and columns.
Triplets tile_norms(const AnyMatrix& matrix);

}  // namespace numkiln::tiled
