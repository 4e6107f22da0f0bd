#pragma once

// What the command finds in libnumkiln_mpi.so, which it opens for --mpi. So it needs no MPI itself.

#include <memory>

#include "numkiln/communicator.hpp"

namespace numkiln::mpi {

struct Module {
  static constexpr const char* kFile = "libnumkiln_mpi.so";
  static constexpr const char* kSymbol = "numkiln_mpi_module";

  /// Starts MPI, and joins all its ranks.
  std::unique_ptr<Transport> (*start)();
  /// It waits for every rank.
  void (*stop)();
};

}  // namespace numkiln::mpi
