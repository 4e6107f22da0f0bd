#pragma once

// Matrices between files and ranks.

#include "cli/matrices.hpp"
#include "numkiln/cluster.hpp"

namespace numkiln::cli {

/// A rank holds only its share of a .mtx with coordinates, or of a .npy.
mpi::TileMatrix read_shared(const mpi::Communicator& world, const std::string& name,
                            const std::string& device);

/// As `deliver_matrix`, for the last of `matrices`. A .mtx is written, and entries are printed,
/// rank by rank.
void deliver_shared(const ResultFlags& flags, const std::optional<std::string>& plot,
                    const std::vector<mpi::TileMatrix>& matrices, const Findings& findings);

}  // namespace numkiln::cli
