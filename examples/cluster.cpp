// Each rank has a stretch of points on a line, and a few rows of a tridiagonal matrix.
//   mpirun -n 4 example_cluster

#include <cstdint>
#include <iostream>
#include <numeric>
#include <numkiln/mpi.hpp>
#include <vector>

namespace nk = numkiln;

namespace {

constexpr std::int64_t kEach = 200;

/// The neighbour of this rank's first point, which is the last of the rank before.
std::int64_t first_neighbor(const nk::mpi::Communicator& world) {
  std::vector<double> places(kEach);
  std::iota(places.begin(), places.end(), kEach * world.rank());
  const nk::Neighbors found = nk::mpi::knn(world, nk::Array::borrow(places.data(), {kEach, 1}),
                                           {.execution = {.device = "auto"}});
  return *found.indices.data<std::int64_t>();
}

double trace_of_square(const nk::mpi::Communicator& world) {
  const std::int64_t order = kEach * world.size();
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> columns;
  for (std::int64_t row = kEach * world.rank(); row < kEach * (world.rank() + 1); ++row) {
    for (const std::int64_t column : {row - 1, row, row + 1}) {
      if (column < 0 || column == order) continue;
      rows.push_back(row);
      columns.push_back(column);
    }
  }
  const std::vector<double> ones(rows.size(), 1);
  const auto view = [](const auto& values) {
    return nk::Array::borrow(values.data(), {std::ssize(values)});
  };
  const nk::mpi::TileMatrix a(world, {{order, order}, view(rows), view(columns), view(ones)},
                              {.execution = {.device = "auto"}});
  const auto [square, report] = nk::mpi::spamm(a, a, {.tolerance = 1e-9});
  return square ? square->trace() : 0;
}

}  // namespace

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  int status = 0;
  try {
    const nk::mpi::Communicator world = nk::mpi::communicator(MPI_COMM_WORLD);
    const std::int64_t neighbor = first_neighbor(world);
    const double trace = trace_of_square(world);
    if (world.rank() == world.size() - 1) std::cout << neighbor << ' ' << trace << '\n';
  } catch (const std::exception& error) {
    // Every rank gets here, with the same error.
    std::cerr << error.what() << '\n';
    status = 1;
  }
  MPI_Finalize();
  return status;
}
