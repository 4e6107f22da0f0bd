#include <filesystem>
#include <iostream>

#include "cli/cluster.hpp"
#include "cli/commands.hpp"
#include "cli/values.hpp"
#include "core/buffer.hpp"
#include "core/dtypes.hpp"
#include "core/shapes.hpp"
#include "io/formats.hpp"
#include "neighbors/names.hpp"
#include "numkiln/numkiln.hpp"
#include "runtime/cost_model.hpp"

namespace numkiln::cli {
namespace {

struct Inputs {
  Array points;
  std::optional<Array> queries;
  std::optional<Array> batch;
  std::optional<Array> query_batch;
};

void check_flags(const KnnFlags& flags) {
  if (!flags.box.empty() && neighbors::parse_metric("knn", flags.metric) == Metric::kCosine)
    throw WrongCall("the cosine metric takes no --box");
  std::vector<std::filesystem::path> seen;
  for (const auto& name : {flags.result.output, flags.distances, flags.offsets}) {
    if (!name) continue;
    check_output_name(*name);
    const std::filesystem::path path = weakly_canonical(std::filesystem::absolute(*name));
    if (std::ranges::find(seen, path) != seen.end()) {
      throw WrongCall(concat("two results cannot both go to ", *name));
    }
    seen.push_back(path);
  }
  if (flags.radius && flags.result.output && !flags.offsets) {
    throw WrongCall("with --radius, --output needs --offsets, which tell the queries apart");
  }
}

std::optional<Array> read_cloud_numbers(const std::optional<std::string>& name) {
  if (!name) return std::nullopt;
  Array numbers = read_whole_numbers(*name);
  if (numbers.rank() != 2 || numbers.shape()[1] != 1) return numbers;
  return detail::ArrayAccess::view(numbers, {numbers.size()}, {1}, 0);
}

KnnOptions options_of(const KnnFlags& flags, const Inputs& in, const Execution& execution) {
  return {flags.k,
          neighbors::parse_metric("knn", flags.metric),
          flags.box,
          neighbors::parse_method("knn", flags.method),
          flags.max_distance,
          in.batch,
          in.query_batch,
          execution};
}

/// Rows of k have no offsets.
NeighborLists search(const KnnFlags& flags, const Inputs& in, const Execution& execution) {
  const KnnOptions options = options_of(flags, in, execution);
  if (flags.radius) {
    const NeighborIndex index(
        in.points, {options.metric, flags.box, options.method, in.batch, {execution.device}});
    const WithinOptions ball{*flags.radius, flags.limit, in.query_batch, execution};
    return in.queries ? index.within(*in.queries, ball) : index.within(ball);
  }
  const Neighbors found =
      in.queries ? knn(in.points, *in.queries, options) : knn(in.points, options);
  return {{}, found.distances, found.indices};
}

/// A line for each neighbour: the query, the point and the distance.
void print(const NeighborLists& found, std::int64_t k) {
  const auto* const offsets =
      found.offsets.size() > 0 ? found.offsets.data<std::int64_t>() : nullptr;
  visit_real(found.distances.dtype(), [&]<class T>(T) {
    for (std::int64_t at = 0, query = 0; at < found.indices.size() && std::cout; ++at) {
      while ((offsets != nullptr ? offsets[query + 1] : (query + 1) * k) <= at) ++query;
      std::cout << concat(query, ' ', found.indices.data<std::int64_t>()[at], ' ',
                          found.distances.data<T>()[at], '\n');
    }
  });
}

void deliver(const KnnFlags& flags, const NeighborLists& found, double seconds) {
  std::vector<io::Outgoing> files;
  if (flags.result.output) files.push_back({*flags.result.output, found.indices});
  if (flags.distances) files.push_back({*flags.distances, found.distances});
  if (flags.offsets) files.push_back({*flags.offsets, found.offsets});
  io::write_together(files);
  if (!flags.result.output) return print(found, flags.k);
  report_written(flags.result, found.indices, seconds);
}

void find_across_ranks(const KnnFlags& flags, const mpi::Communicator& world) {
  const auto share_of = [&](const std::string& name) {
    const Array whole = read_lazily(name, {flags.fields});
    if (whole.rank() != 2) {
      throw ArgumentError(concat("knn: with --mpi, ", name,
                                 " must have shape (n, d), but has shape ", whole.shape()));
    }
    return own_rows(world, whole);
  };
  const Inputs in{share_of(flags.points),
                  flags.queries ? std::optional(share_of(*flags.queries)) : std::nullopt,
                  {},
                  {}};
  Neighbors own;
  const double seconds = compute_with_progress(flags.result, [&](const Execution& execution) {
    const KnnOptions options = options_of(flags, in, execution);
    own = in.queries ? mpi::knn(world, in.points, *in.queries, options)
                     : mpi::knn(world, in.points, options);
  });
  const NeighborLists found{{}, gather_rows(world, own.distances), gather_rows(world, own.indices)};
  if (world.rank() == 0) deliver(flags, found, seconds);
}

}  // namespace

void find_neighbors(const KnnFlags& flags) {
  check_flags(flags);
  if (flags.result.mpi)
    return run_on_ranks([&](const mpi::Communicator& world) { find_across_ranks(flags, world); });
  const ReadOptions columns{flags.fields};
  const Inputs inputs{read(flags.points, columns),
                      flags.queries ? std::optional(read(*flags.queries, columns)) : std::nullopt,
                      read_cloud_numbers(flags.batch), read_cloud_numbers(flags.query_batch)};
  runtime::expect_one_call();
  NeighborLists found;
  const double seconds = compute_with_progress(
      flags.result, [&](const Execution& execution) { found = search(flags, inputs, execution); });
  deliver(flags, found, seconds);
}

}  // namespace numkiln::cli
