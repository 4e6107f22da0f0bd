#include "neighbors/division.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/arithmetic.hpp"
#include "core/cuts.hpp"
#include "neighbors/arguments.hpp"

namespace numkiln::neighbors {
namespace {

Int64 bytes_of_row(const Space& space) { return Int64{space.dimension} * size_of(space.dtype); }

/// A row is held as it came, perhaps prepared, and in a tree or in half precision; and it is
/// sorted.
Int64 bytes_of_point(const Space& space) {
  constexpr Int64 kSortingBytes = 48;
  return (space.prepares_rows() ? 3 : 2) * bytes_of_row(space) + kSortingBytes;
}

/// In a tree, each cloud also fills up a leaf, and a node on every level of the largest.
Int64 bytes_of_points(const Whole& whole, Rows rows) {
  if (rows.count() == 0) return 0;
  const Ranges clouds = whole.clouds.ranges();
  const Int64 levels = ceil_div(
      64 - std::countl_zero(static_cast<std::uint64_t>(whole.clouds.largest())), kLeafShift);
  const Int64 padding =
      kLeaf * (1 + 2 * levels) * (whole.space.dimension + 1) * size_of(whole.space.dtype);
  // That of one cloud is within the limit's slack.
  const Int64 others = clouds.range_of_row(rows.end - 1) - clouds.range_of_row(rows.begin);
  return rows.count() * bytes_of_point(whole.space) + others * padding;
}

/// Runs that each fit, or are one point.
std::vector<Rows> cut_points(const Whole& whole, Rows rows, Int64 bytes) {
  std::vector<Rows> runs;
  for (Int64 begin = rows.begin; begin < rows.end; begin = runs.back().end) {
    runs.push_back({begin, first_where(begin + 1, rows.end, [&](Int64 last) {
                      return bytes_of_points(whole, {begin, last + 1}) > bytes;
                    })});
  }
  return runs;
}

/// It is in no tree, and is rounded in scratch. Its results are held twice on their way.
double bytes_of_query(const Whole& whole, Int64 k) {
  const Int64 entry = size_of(whole.space.dtype) + size_of(DType::kInt64);
  return static_cast<double>(bytes_of_point(whole.space) - bytes_of_row(whole.space)) +
         2 * static_cast<double>(entry) * static_cast<double>(k);
}

/// Runs that differ by at most one row, and have at most `most`. No rows make one empty run.
std::vector<Rows> cut(Rows rows, Int64 most) {
  const Int64 count = std::max<Int64>(ceil_div(rows.count(), std::max<Int64>(most, 1)), 1);
  std::vector<Rows> runs;
  runs.reserve(count);
  for (Int64 at = 0; at < count; ++at) {
    runs.push_back({rows.begin + even_start(rows.count(), count, at),
                    rows.begin + even_start(rows.count(), count, at + 1)});
  }
  return runs;
}

/// Of the queries before each run. It is empty if all queries cost the same.
std::vector<double> costs_before_runs(const Whole& whole, const Workload& average) {
  const Partition& runs = whole.runs();
  if (!runs.is_numbered() || runs.ranges().count <= 1) return {};
  const NeighborMethod method = choose_method(average, whole.options.method, DeviceKind::kCpu);
  std::vector<double> costs{0};
  for (Int64 run = 0; const Int64 cloud : whole.clouds.matches_of(runs)) {
    const auto points = static_cast<double>(cloud < 0 ? 0 : whole.clouds.ranges().size(cloud));
    const Workload work{whole.space, 1, points, static_cast<double>(runs.ranges().size(run++)),
                        std::min(static_cast<double>(whole.options.k), points)};
    costs.push_back(costs.back() + search_seconds(work, method, DeviceKind::kCpu));
  }
  return costs;
}

/// Where the share of each member starts among the points, or else among the queries.
std::vector<Int64> share_out(const runtime::Crew& crew, const Whole& whole, bool by_points) {
  const Ranges runs = whole.runs().ranges();
  const Workload work =
      workload_of(whole.space, whole.clouds, static_cast<double>(runs.rows()), whole.options.k);
  const runtime::Estimate times = estimate(work, whole.options.method);
  const std::vector<double> costs =
      by_points ? std::vector<double>{} : costs_before_runs(whole, work);
  const auto cost_before = [&](Int64 row) {
    if (costs.empty()) return static_cast<double>(row);
    const Int64 run = runs.range_of_row(row);
    return std::lerp(
        costs[run], costs[run + 1],
        static_cast<double>(row - runs.start(run)) / static_cast<double>(runs.size(run)));
  };
  return crew.share_out(by_points ? whole.clouds.ranges().rows() : runs.rows(), cost_before,
                        [&](DeviceKind kind) { return seconds_on(kind, times, work.cores); });
}

struct Allotment {
  /// The most queries of a piece.
  double batch;
  /// The bytes that are left for points.
  Int64 room;
};

/// The queries of the pieces get at most half of the budget.
Allotment allot(double budget, int queues, Rows queries, double query_bytes) {
  const double batch =
      std::min(budget / 2 / queues / query_bytes, static_cast<double>(queries.count()));
  return {batch, static_cast<Int64>(budget - queues * batch * query_bytes)};
}

/// One shard serves all queues, or else each has its own. Queries that are small beside the budget
/// are then sent only once.
void add_member(const runtime::Crew& crew, int member, const Whole& whole, Rows points,
                Rows queries, Division& division) {
  std::vector<Division::Piece>& pieces = division.pieces.emplace_back();
  const auto budget = static_cast<double>(crew.budget(member));
  const int queues = crew.queues(member);
  const double query_bytes =
      bytes_of_query(whole, std::min(whole.options.k, whole.clouds.largest()) + 1);
  const Allotment sending = allot(budget, queues, queries, query_bytes);
  const bool is_one_shard =
      whole.ready != nullptr || bytes_of_points(whole, points) <= sending.room;
  const auto row_bytes = static_cast<double>(bytes_of_row(whole.space));
  const double held_bytes = static_cast<double>(queries.count()) * row_bytes;
  const bool holds = !is_one_shard && held_bytes <= budget / 4;
  division.held.push_back(holds ? queries : Rows{});
  const auto [batch, room] =
      holds ? allot(budget - held_bytes, queues, queries, query_bytes - row_bytes) : sending;
  if (!is_one_shard) division.needs_merging = true;
  for (const Rows shard :
       is_one_shard ? std::vector{points} : cut_points(whole, points, room / queues)) {
    const Rows matching = is_one_shard ? queries : whole.runs().rows_matching(whole.clouds, shard);
    const Rows asking{std::max(matching.begin, queries.begin), std::min(matching.end, queries.end)};
    if (asking.count() <= 0) continue;
    const std::vector<Rows> batches = cut(asking, static_cast<Int64>(batch));
    for (const Rows rows : batches) pieces.push_back({division.shards.size(), rows});
    division.shards.push_back({shard, asking.count(), std::ssize(batches)});
  }
}

}  // namespace

double Whole::bytes() const {
  return static_cast<double>(
             bytes_of_points(*this, {0, ready != nullptr ? 0 : clouds.ranges().rows()})) +
         static_cast<double>(runs().ranges().rows()) * bytes_of_query(*this, options.k);
}

Division divide(const runtime::Crew& crew, const Whole& whole) {
  const Ranges clouds = whole.clouds.ranges();
  const Rows queries{0, whole.runs().ranges().rows()};
  // The smaller side goes to every member.
  const bool by_points = crew.size() > 1 && clouds.count == 1 && clouds.rows() > queries.end;
  const std::vector<Int64> starts = share_out(crew, whole, by_points);
  Division division{{}, {}, {}, by_points};
  for (int member = 0; member < crew.size(); ++member) {
    const Rows share{starts[member], starts[member + 1]};
    add_member(crew, member, whole,
               by_points ? share : whole.clouds.rows_matching(whole.runs(), share),
               by_points ? queries : share, division);
  }
  return division;
}

}  // namespace numkiln::neighbors
