#include "cli/shared_matrices.hpp"

#include "cli/cluster.hpp"
#include "cli/plot.hpp"
#include "core/cuts.hpp"
#include "core/text.hpp"
#include "core/triplets.hpp"
#include "io/mtx.hpp"
#include "numkiln/error.hpp"
#include "runtime/cluster/parcels.hpp"

namespace numkiln::cli {
namespace {

using runtime::Ranks;

io::Stored read_share(const mpi::Communicator& world, const std::string& name) {
  if (io::ending_of(name) != ".mtx") return read_lazily(name);
  io::ByteSource source(name);
  return io::read_mtx_share(source, {world.rank(), world.size()});
}

Triplets own_entries(const mpi::Communicator& world, const std::string& name, const Array& dense) {
  if (dense.rank() != 2)
    throw FileError(concat(name, " must hold a matrix, but has shape ", dense.shape()));
  Triplets entries = nonzeros_of(own_rows(world, dense));
  entries.shape = dense.shape();
  const std::int64_t first = even_start(dense.shape()[0], world.size(), world.rank());
  for (std::int64_t& row :
       std::span(entries.rows.mutable_data<std::int64_t>(), entries.rows.size()))
    row += first;
  return entries;
}

Triplets gather_entries(const mpi::Communicator& world, const Triplets& own) {
  // The braces fix the order.
  return {own.shape, gather_rows(world, own.rows), gather_rows(world, own.columns),
          gather_rows(world, own.values)};
}

/// Rank 0 is given the entries of one rank after another.
void visit_in_turn(const Ranks& ranks, const Triplets& own,
                   FunctionRef<void(const Triplets&)> visit) {
  for (int rank = 0; rank < ranks.size(); ++rank) {
    std::vector<runtime::Parcel> parcels;
    if (rank == ranks.rank()) parcels.push_back({0, {own.rows, own.columns, own.values}});
    for (const auto& [sender, arrays] : route(ranks, parcels))
      visit({own.shape, arrays[0], arrays[1], arrays[2]});
  }
}

}  // namespace

mpi::TileMatrix read_shared(const mpi::Communicator& world, const std::string& name,
                            const std::string& device) {
  const io::Stored stored = read_share(world, name);
  const auto* const dense = std::get_if<Array>(&stored);
  return {world,
          dense != nullptr ? own_entries(world, name, *dense) : std::get<Triplets>(stored),
          {.execution = {.device = device}}};
}

void deliver_shared(const ResultFlags& flags, const std::optional<std::string>& plot,
                    const std::vector<mpi::TileMatrix>& matrices, const Findings& findings) {
  const mpi::Communicator& world = matrices.back().communicator();
  const Ranks& ranks = Ranks::of(world);
  const bool is_writer = world.rank() == 0;
  const Triplets own = matrices.back().own().to_triplets();
  std::vector<io::Outgoing> files;
  if (plot) {
    std::vector<Triplets> panels;
    panels.reserve(matrices.size());
    for (const mpi::TileMatrix& matrix : matrices)
      panels.push_back(gather_entries(world, tiled::tile_norms(matrix.own())));
    if (is_writer) files.push_back({*plot, draw_norms(panels)});
  }
  std::optional<io::Output> sparse;
  if (flags.output && io::ending_of(*flags.output) == ".mtx") {
    const std::int64_t count = ranks.sum(own.values.size());
    if (is_writer)
      io::begin_mtx_entries(own.shape, own.values.dtype(), count, sparse.emplace(*flags.output));
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): only the writer is given any
    visit_in_turn(ranks, own,
                  [&](const Triplets& entries) { io::append_mtx_entries(entries, *sparse); });
  } else if (flags.output) {
    files.push_back({*flags.output, gather_entries(world, own)});
  } else if (!flags.json) {
    visit_in_turn(ranks, own, [](const Triplets& entries) { print_entries(entries); });
  }
  if (!is_writer) return;
  io::write_together(files);
  if (sparse) sparse->commit();
  report(flags, matrices.back().own(), findings);
}

}  // namespace numkiln::cli
