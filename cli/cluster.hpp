#pragma once

// --mpi: every rank reads its share of the input files, and rank 0 writes and reports.

#include <exception>
#include <filesystem>
#include <functional>

#include "numkiln/io.hpp"
#include "runtime/cluster/ranks.hpp"

namespace numkiln::cli {

/// Ends the command with a failure that rank 0 has told of.
struct ToldFailure : std::exception {
  explicit ToldFailure(bool of_flags) : is_wrong_call(of_flags) {}

  bool is_wrong_call;
};

/// Starts MPI, runs `work` on every rank, and ends MPI.
void run_on_ranks(const std::function<void(const mpi::Communicator&)>& work);

/// This rank's run of the rows. An array without axes stays as it is.
Array own_rows(const mpi::Communicator& world, const Array& whole);

/// As `read`, but a .npy is fetched only as it is used.
Array read_lazily(const std::filesystem::path& path, const ReadOptions& options = {});

/// On rank 0, the rows of every rank.
Array gather_rows(const mpi::Communicator& world, const Array& own);

}  // namespace numkiln::cli
