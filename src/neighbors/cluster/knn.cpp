// Neighbours across ranks. For a scan, the points stay and every query visits every rank. For a
// tree, the points move to the ranks of their regions, and a query visits only those that are near.

#include <cstring>
#include <functional>

#include "core/arithmetic.hpp"
#include "core/cuts.hpp"
#include "core/text.hpp"
#include "core/views.hpp"
#include "neighbors/arguments.hpp"
#include "neighbors/cluster/regions.hpp"
#include "neighbors/names.hpp"
#include "neighbors/shard.hpp"
#include "numkiln/cluster.hpp"
#include "numkiln/error.hpp"
#include "runtime/cluster/parcels.hpp"
#include "runtime/placement.hpp"

namespace numkiln {
namespace neighbors {
namespace {

using runtime::Parcel;
using runtime::Ranks;

constexpr std::string_view kName = "knn";
/// Of the queries and results that a rank handles in one round of a scan.
constexpr double kRoundBytes = 64 * kMiB;
constexpr double kMostIdleShare = 1.0 / 16;
constexpr Int64 kEntriesInReply = 256 * kKiB;

void check_rows(std::string_view name, const Array& rows) {
  require_real(kName, name, rows);
  if (rows.rank() == 2) return;
  throw ArgumentError(concat(kName, ": across ranks, ", name,
                             " must have shape (n, d), but has shape ", rows.shape()));
}

Space check_arguments(const Ranks& ranks, const Array& points, const Array* queries,
                      const KnnOptions& options) {
  if (options.batch || options.query_batch)
    throw ArgumentError(concat(kName, ": across ranks there is one cloud, and so no batch"));
  check_rows("points", points);
  const Partition cloud = clouds_of(kName, points.shape(), {}, nullptr);
  if (queries != nullptr) {
    check_rows("queries", *queries);
    runtime::require_one_device(kName, "points", points, "queries", *queries);
    pair_with_clouds(kName, points.shape(), cloud, *queries, {}, nullptr);
  }
  check_options(kName, options, DType::kFloat64, points.shape()[1]);
  std::string box;
  for (const double edge : options.box) box += concat(box.empty() ? "" : ", ", edge);
  ranks.require_same(kName, {{"the dimension", concat(points.shape()[1])},
                             {"queries", queries != nullptr ? "given" : "none"},
                             {"k", concat(options.k)},
                             {"metric", std::string(name_of(options.metric))},
                             {"box", concat("[", box, "]")},
                             {"method", std::string(name_of(options.method))},
                             {"max_distance", concat(options.max_distance)}});
  DType dtype = ranks.common_type(points.dtype(), points.size() == 0);
  if (queries != nullptr)
    dtype = promote(dtype, ranks.common_type(queries->dtype(), queries->size() == 0));
  return check_options(kName, options, as_inexact(dtype), points.shape()[1]);
}

/// A parcel for each rank that gets any of the rows.
std::vector<Parcel> deal(const Array& rows, const RowsByRank& hands) {
  const Int64 bytes = rows.shape()[1] * size_of(rows.dtype());
  std::vector<Parcel> parcels;
  for (int rank = 0; rank < std::ssize(hands); ++rank) {
    if (hands[rank].empty()) continue;
    const Array taken = Array::empty(rows.dtype(), {std::ssize(hands[rank]), rows.shape()[1]});
    const auto* const from = static_cast<const char*>(rows.data());
    for (auto* to = static_cast<char*>(taken.mutable_data()); const Int64 row : hands[rank]) {
      std::memcpy(to, from + row * bytes, bytes);
      to += bytes;
    }
    parcels.push_back({rank, {taken}});
  }
  return parcels;
}

/// For a run of the queries that went to a rank.
struct Answer {
  int rank;
  Int64 first;
  Neighbors lists;
};

class SharedSearch {
 public:
  /// The arrays are on the host. Without `queries`, the points are searched for each other.
  SharedSearch(const Ranks& ranks, const Space& space, const Array& points,
               const std::optional<Array>& queries, const KnnOptions& options, Execution execution,
               Best best)
      : ranks_(ranks),
        space_(space),
        points_(points),
        queries_(queries.value_or(points)),
        is_for_self_(!queries),
        options_(options),
        execution_(std::move(execution)),
        starts_(ranks.starts_of(points.shape()[0])),
        all_queries_(ranks.sum(queries_.shape()[0])),
        best_(std::move(best)) {}

  void run() {
    const auto points = static_cast<double>(starts_.back());
    const Workload work{space_, 1, points, static_cast<double>(all_queries_),
                        std::min(static_cast<double>(options_.k), points)};
    const bool has_tree =
        choose_method(work, options_.method, DeviceKind::kCpu) == NeighborMethod::kTree;
    if (has_tree && options_.k > 0) {
      visit_regions();
    } else {
      visit_all(work.k);
    }
    best_.finish(space_.finish());
  }

 private:
  void visit_all(double k) {
    hold(points_, all_queries_);
    best_.clear();
    const double bytes = static_cast<double>(all_queries_) * 8 * (space_.dimension + 2 * k);
    const Int64 rounds = 1 + static_cast<Int64>(bytes / kRoundBytes);
    // What a query finds at home spares the other ranks most of the work on their lists. But where
    // one rank has far more queries than the average, the others would wait for it.
    const auto size = static_cast<double>(ranks_.size());
    const bool starts_at_home = static_cast<double>(ranks_.largest(queries_.shape()[0])) <=
                                static_cast<double>(all_queries_) * (1 / size + kMostIdleShare);
    for (Int64 round = 0; round < rounds; ++round) {
      const Rows rows{even_start(queries_.shape()[0], rounds, round),
                      even_start(queries_.shape()[0], rounds, round + 1)};
      const auto share = [&](double done) {
        return (static_cast<double>(round) + done) / static_cast<double>(rounds);
      };
      const auto is_home = [&](int rank) { return starts_at_home && rank == ranks_.rank(); };
      if (starts_at_home) ask(rows, is_home, share(0), share(1 / size));
      ask(rows, std::not_fn(is_home), share(starts_at_home ? 1 / size : 0), share(1));
    }
  }

  void ask(Rows rows, FunctionRef<bool(int)> is_asked, double from, double to) {
    const std::vector<Array> arrays{slice(queries_, 0, rows.begin, rows.end),
                                    best_.worst_keys(rows)};
    std::vector<Parcel> questions;
    for (int rank = 0; rank < ranks_.size() && rows.count() > 0; ++rank) {
      if (is_asked(rank)) questions.push_back({rank, arrays});
    }
    const std::vector<Parcel> asked = route(ranks_, questions);
    reply(asked, search(asked, from, to), [&](const Answer& answer) {
      best_.add(answer.lists, [&](Int64 at) {
        return place_of(rows.begin + answer.first + at, starts_[answer.rank]);
      });
    });
  }

  void visit_regions() {
    constexpr double kShareAtHome = 0.9;
    const Regions regions(ranks_, space_, points_, starts_.back());
    std::vector<Parcel> asked = move_points(regions.homes_of_points());
    RowsByRank homes_of_queries;
    if (!is_for_self_) {
      homes_of_queries = regions.homes_of(queries_);
      asked = route(ranks_, deal(queries_, homes_of_queries));
    }
    const RowsByRank& homes = is_for_self_ ? regions.homes_of_points() : homes_of_queries;
    const auto placing = [&](const RowsByRank& rows, const Answer& answer) {
      return [&](Int64 at) { return place_of(rows[answer.rank][answer.first + at], 0); };
    };
    reply(asked, search(asked, 0, kShareAtHome, is_for_self_),
          [&](const Answer& answer) { best_.set(answer.lists, placing(homes, answer)); });
    const RowsByRank rivals =
        regions.rivals_of(queries_, homes, best_, space_.largest_key_within(options_.max_distance));
    std::vector<Parcel> questions = deal(queries_, rivals);
    for (Parcel& parcel : questions) {
      const std::vector<Int64>& rows = rivals[parcel.peer];
      parcel.arrays.push_back(
          best_.worst_keys(std::ssize(rows), [&](Int64 at) { return rows[at]; }));
    }
    asked = route(ranks_, questions);
    reply(asked, search(asked, kShareAtHome, 1),
          [&](const Answer& answer) { best_.add(answer.lists, placing(rivals, answer)); });
  }

  /// They arrive in the order of their indices, so ties fall as they do among all.
  std::vector<Parcel> move_points(const RowsByRank& homes) {
    std::vector<Parcel> parcels = deal(points_, homes);
    for (Parcel& parcel : parcels) parcel.arrays.push_back(runtime::as_array(homes[parcel.peer]));
    parcels = route(ranks_, parcels);
    hold(joined(parcels), all_queries_ / ranks_.size());
    indices_.reserve(shard_->searcher().largest_cloud());
    for (const Parcel& parcel : parcels) {
      for (const Int64 row : runtime::records_in<Int64>(parcel.arrays[1]))
        indices_.push_back(starts_[parcel.peer] + row);
    }
    return parcels;
  }

  void hold(const Array& points, Int64 queries) {
    const Device device = runtime::one_device(kName, execution_.device, Device::cpu());
    shard_ =
        std::make_unique<Shard>(kName, device, space_, points,
                                clouds_of(kName, points.shape(), {}, nullptr), options_, queries);
  }

  [[nodiscard]] Array joined(std::span<const Parcel> parcels) const {
    return runtime::join_rows(parcels, 0, Array::empty(space_.dtype, {0, space_.dimension}));
  }

  /// Of this rank's points, for the queries of all parcels, which may bring their bounds.
  [[nodiscard]] Neighbors search(std::span<const Parcel> asked, double from, double to,
                                 bool are_the_points = false) const {
    std::optional<Queries> queries;
    std::optional<Bounds> bounds;
    if (!are_the_points) {
      const Array rows = joined(asked);
      queries = {rows, {1, rows.shape()[0]}};
      if (!asked.empty() && asked[0].arrays.size() > 1)
        bounds = {runtime::join_rows(asked, 1, Array::empty(space_.dtype, {0}))};
    }
    const Execution stage = runtime::within(execution_, from, to);
    runtime::Errand errand(kName, stage, Device::cpu(), shard_->searcher().device());
    return find_keys(errand, shard_->searcher(), queries ? &*queries : nullptr, options_,
                     is_for_self_ && queries, bounds ? &*bounds : nullptr);
  }

  /// Sends back what was found, and takes the answers to this rank's own queries. They go in
  /// rounds, since fresh memory for all of them costs a fifth as much as the search.
  void reply(std::span<const Parcel> asked, const Neighbors& found,
             FunctionRef<void(const Answer&)> take) const {
    const Int64 rounds = 1 + ranks_.largest(found.indices.size()) / kEntriesInReply;
    std::vector<Int64> taken(ranks_.size());
    for (Int64 round = 0; round < rounds; ++round) {
      std::vector<Parcel> parcels;
      for (Int64 first = 0; const auto& [rank, arrays] : asked) {
        const Int64 count = arrays[0].shape()[0];
        const auto part = [&](const Array& lists) {
          return slice(lists, 0, first + even_start(count, rounds, round),
                       first + even_start(count, rounds, round + 1));
        };
        parcels.push_back({rank, {part(found.distances), renumbered(part(found.indices))}});
        first += count;
      }
      for (const auto& [rank, arrays] : route(ranks_, parcels)) {
        take({rank, taken[rank], {arrays[0], arrays[1]}});
        taken[rank] += arrays[0].shape()[0];
      }
    }
  }

  /// In place.
  [[nodiscard]] Array renumbered(Array indices) const {
    if (indices_.empty() || indices.size() == 0) return indices;
    for (Int64& index : std::span(indices.mutable_data<Int64>(), indices.size()))
      index = index < 0 ? index : indices_[index];
    return indices;
  }

  [[nodiscard]] Best::Place place_of(Int64 row, Int64 shift) const {
    return {row, shift, is_for_self_ ? starts_[ranks_.rank()] + row : -1};
  }

  const Ranks& ranks_;
  const Space& space_;
  Array points_;
  Array queries_;
  bool is_for_self_;
  const KnnOptions& options_;
  Execution execution_;
  /// Of the points of each rank, among all.
  std::vector<Int64> starts_;
  Int64 all_queries_;
  Best best_;
  std::unique_ptr<Shard> shard_;
  /// Of the shard's points, if they have moved.
  std::vector<Int64> indices_;
};

Neighbors search(const mpi::Communicator& communicator, const Array& points, const Array* queries,
                 const KnnOptions& options) {
  const Ranks& ranks = Ranks::of(communicator);
  return ranks.together([&]() -> Neighbors {
    const Space space = check_arguments(ranks, points, queries, options);
    KnnOptions own = options;
    own.execution = ranks.on_own_device(kName, options.execution, points.device());
    if (ranks.is_alone()) return queries != nullptr ? knn(points, *queries, own) : knn(points, own);
    runtime::Errand host(kName, options.execution, points.device(), Device::cpu());
    const Shape shape{(queries != nullptr ? *queries : points).shape()[0], options.k};
    cpu::with_default_arithmetic([&] {
      SharedSearch(
          ranks, space, host.bring(points, space.dtype),
          queries != nullptr ? std::optional(host.bring(*queries, space.dtype)) : std::nullopt,
          options, own.execution, Best::results_of(host, space.dtype, shape))
          .run();
    });
    const std::vector<Array> results = host.finish();
    return {results[0], results[1]};
  });
}

}  // namespace
}  // namespace neighbors

Neighbors mpi::knn(const Communicator& communicator, const Array& points, const Array& queries,
                   const KnnOptions& options) {
  return neighbors::search(communicator, points, &queries, options);
}

Neighbors mpi::knn(const Communicator& communicator, const Array& points,
                   const KnnOptions& options) {
  return neighbors::search(communicator, points, nullptr, options);
}

}  // namespace numkiln
