#include "mpi/module.hpp"

#include "numkiln/mpi.hpp"

namespace numkiln::mpi {
namespace {

std::unique_ptr<Transport> start() {
  // The library has threads, but only the caller's calls MPI.
  int provided = 0;
  if (MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS)
    throw DeviceError("mpi: MPI could not be started");
  return std::make_unique<MpiTransport>(MPI_COMM_WORLD);
}

void stop() {
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}

}  // namespace
}  // namespace numkiln::mpi

// NOLINTNEXTLINE(readability-identifier-naming): the name is Module::kSymbol
extern "C" NUMKILN_API const numkiln::mpi::Module numkiln_mpi_module{numkiln::mpi::start,
                                                                     numkiln::mpi::stop};
