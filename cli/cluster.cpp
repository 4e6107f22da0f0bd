#include "cli/cluster.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <iostream>
#include <thread>

#include "cli/results.hpp"
#include "cli/values.hpp"
#include "core/cuts.hpp"
#include "core/environment.hpp"
#include "core/text.hpp"
#include "core/views.hpp"
#include "io/formats.hpp"
#include "io/npy.hpp"
#include "mpi/module.hpp"
#include "numkiln/error.hpp"
#include "runtime/cluster/parcels.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/cpu/thread_pool.hpp"

namespace numkiln::cli {
namespace {

namespace fs = std::filesystem;
using runtime::Ranks;

/// It lies beside the command in a build, and among the libraries in an installation.
const mpi::Module& open_module() {
  const fs::path own_folder = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& folder : {own_folder, own_folder / NUMKILN_MODULE_DIR}) {
    const fs::path file = folder / mpi::Module::kFile;
    if (!fs::exists(file)) continue;
    // MPI's own plug-ins look for its symbols.
    void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL);
    if (void* const module = library != nullptr ? dlsym(library, mpi::Module::kSymbol) : nullptr)
      return *static_cast<const mpi::Module*>(module);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread
    throw DeviceError(concat("--mpi cannot load MPI: ", dlerror()));
  }
  throw DeviceError(
      "--mpi needs a numkiln that was built with MPI; install libopenmpi-dev, and build it again");
}

/// mpirun may let several ranks use the same cores.
void share_cores(const Ranks& ranks) {
  if (environment("NUMKILN_NUM_THREADS")) return;
  const auto all = static_cast<int>(std::thread::hardware_concurrency());
  cpu::set_thread_count(std::clamp(all / ranks.on_machine(), 1, cpu::core_count()));
}

}  // namespace

void run_on_ranks(const std::function<void(const mpi::Communicator&)>& work) {
  const mpi::Module& module = open_module();
  const mpi::Communicator world(module.start());
  // Rank 0 speaks for all.
  if (world.rank() != 0) std::cerr.setstate(std::ios::badbit);
  bool is_wrong_call = false;
  try {
    Ranks::of(world).together([&] {
      share_cores(Ranks::of(world));
      try {
        work(world);
      } catch (const WrongCall&) {
        is_wrong_call = true;
        throw;
      }
      finish_printing();
    });
  } catch (const std::exception& error) {
    // Before MPI ends, since mpirun stops every rank when one has failed.
    std::cerr << concat("numkiln: ", error.what(), "\n");
    module.stop();
    throw ToldFailure(is_wrong_call);
  }
  module.stop();
}

Array own_rows(const mpi::Communicator& world, const Array& whole) {
  if (whole.rank() == 0) return whole;
  const auto start = [&](int rank) { return even_start(whole.shape()[0], world.size(), rank); };
  return slice(whole, 0, start(world.rank()), start(world.rank() + 1));
}

Array read_lazily(const fs::path& path, const ReadOptions& options) {
  return io::ending_of(path) == ".npy" && options.fields.empty() ? io::map_npy(path)
                                                                 : read(path, options);
}

Array gather_rows(const mpi::Communicator& world, const Array& own) {
  return runtime::join_rows(route(Ranks::of(world), {{0, {own}}}), 0, slice(own, 0, 0, 0));
}

}  // namespace numkiln::cli
