#include "neighbors/pieces.hpp"

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>

#include "core/buffer.hpp"
#include "core/views.hpp"
#include "neighbors/best.hpp"
#include "neighbors/shard.hpp"

namespace numkiln::neighbors {
namespace {

/// As a matrix on the host.
Array as_rows(const runtime::Errand& host, const Array& array) {
  if (array.rank() == 2 && array.device() == Device::cpu()) return array;
  const Int64 dimension = array.shape()[array.rank() - 1];
  return detail::ArrayAccess::view(host.bring(array, array.dtype()),
                                   {array.size() / dimension, dimension}, {dimension, 1}, 0);
}

/// A lock that two can hold. Queues that all searched at once would end together, and leave the GPU
/// idle while they send. GCC 12's counting_semaphore can lose a wake-up.
class Turns {
 public:
  void lock() {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [&] { return free_ > 0; });
    --free_;
  }

  void unlock() {
    const std::scoped_lock lock(mutex_);
    ++free_;
    freed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  int free_ = 2;
};

class Run {
 public:
  Run(const runtime::Crew& crew, const Whole& whole, const runtime::Errand& host, Best best)
      : crew_(crew),
        whole_(whole),
        division_(divide(crew, whole)),
        slots_(division_.shards.size()),
        members_(crew.size()),
        points_(whole.ready != nullptr && whole.queries != nullptr ? Array()
                                                                   : as_rows(host, whole.points)),
        queries_(whole.queries != nullptr ? as_rows(host, whole.queries->rows) : points_),
        best_(std::move(best)) {}

  void search_all() {
    if (division_.needs_merging) best_.clear();
    for (int member = 0; member < crew_.size(); ++member) send_held_queries(member);
    std::vector<Int64> counts;
    counts.reserve(division_.pieces.size());
    for (const auto& own : division_.pieces) counts.push_back(std::ssize(own));
    crew_.run(counts, [&](const runtime::Crew::Task& task) {
      search(division_.pieces[task.member][task.index], task);
    });
    best_.finish(whole_.space.finish());
  }

 private:
  /// A shard is made for the first of its pieces, and dropped after the last.
  struct Slot {
    std::mutex mutex;
    std::unique_ptr<Shard> shard;
    Int64 pieces_done = 0;
  };

  struct Member {
    /// Those that it holds, on its device.
    Array queries;
    Turns turns;
  };

  void search(const Division::Piece& piece, const runtime::Crew::Task& task) {
    const Rows rows = piece.queries;
    const Neighbors found = find(piece, task);
    release(piece.shard);
    const auto placing = [&](Int64 at) { return place_of(piece.shard, rows.begin + at); };
    if (!division_.needs_merging) return best_.set(found, placing);
    const std::scoped_lock lock(merging_);
    best_.add(found, placing);
    pairs_merged_ += static_cast<double>(rows.count()) *
                     static_cast<double>(division_.shards[piece.shard].points.count());
  }

  void send_held_queries(int member) {
    const Rows held = division_.held[member];
    if (held.count() == 0) return;
    const Execution silent;
    const runtime::Errand errand(crew_.name(), silent, Device::cpu(), crew_.device(member));
    members_[member].queries =
        errand.bring(slice(queries_, 0, held.begin, held.end), whole_.space.dtype);
    errand.worker().wait();
  }

  [[nodiscard]] Array queries_for(int member, Rows rows) const {
    const Rows held = division_.held[member];
    if (held.count() == 0) return slice(queries_, 0, rows.begin, rows.end);
    return slice(members_[member].queries, 0, rows.begin - held.begin, rows.end - held.begin);
  }

  /// Everything is sent before the turn, since a small copy would wait behind other shards.
  Neighbors find(const Division::Piece& piece, const runtime::Crew::Task& task) {
    const DType dtype = whole_.space.dtype;
    const Searcher& searcher = searcher_of(piece.shard, task.device);
    runtime::Errand errand(crew_.name(), task.execution, Device::cpu(), task.device);
    const Queries batch{errand.bring(queries_for(task.member, piece.queries), dtype),
                        whole_.runs().clipped(piece.queries)};
    std::optional<Bounds> bounds = bounds_for(piece);
    if (bounds) bounds->keys = errand.bring(bounds->keys, dtype);
    errand.worker().wait();
    const std::scoped_lock turn(members_[task.member].turns);
    return find_keys(errand, searcher, &batch, whole_.options, whole_.queries == nullptr,
                     bounds ? &*bounds : nullptr);
  }

  /// After a few shards, they spare a search nearly all its measuring.
  std::optional<Bounds> bounds_for(const Division::Piece& piece) {
    if (!division_.needs_merging || whole_.clouds.ranges().count > 1) return std::nullopt;
    const std::scoped_lock lock(merging_);
    if (pairs_merged_ == 0) return std::nullopt;
    const auto points = static_cast<double>(division_.shards[piece.shard].points.count());
    const double seen = pairs_merged_ / static_cast<double>(queries_.shape()[0]);
    const double likely = static_cast<double>(whole_.options.k) * std::min(points / seen, 1.0);
    return Bounds{best_.worst_keys(piece.queries), static_cast<Int64>(std::ceil(likely))};
  }

  const Searcher& searcher_of(std::size_t shard, Device device) {
    if (whole_.ready != nullptr) return *whole_.ready;
    const auto& [rows, queries, pieces] = division_.shards[shard];
    Slot& slot = slots_[shard];
    const std::scoped_lock lock(slot.mutex);
    if (!slot.shard) {
      slot.shard = std::make_unique<Shard>(crew_.name(), device, whole_.space,
                                           slice(points_, 0, rows.begin, rows.end),
                                           whole_.clouds.clipped(rows), whole_.options, queries);
    }
    return slot.shard->searcher();
  }

  void release(std::size_t shard) {
    Slot& slot = slots_[shard];
    const std::scoped_lock lock(slot.mutex);
    if (++slot.pieces_done == division_.shards[shard].pieces) slot.shard.reset();
  }

  /// A shard counts through all its rows, but the clouds of leading axes each count from 0.
  [[nodiscard]] Best::Place place_of(std::size_t shard, Int64 row) const {
    const Partition& clouds = whole_.clouds;
    const Int64 first = clouds.is_numbered() ? 0 : row / whole_.runs().largest() * clouds.largest();
    return {row, whole_.ready != nullptr ? 0 : division_.shards[shard].points.begin - first,
            whole_.queries == nullptr ? row - first : -1};
  }

  const runtime::Crew& crew_;
  const Whole& whole_;
  Division division_;
  std::vector<Slot> slots_;
  std::vector<Member> members_;
  Array points_;
  Array queries_;
  Best best_;
  std::mutex merging_;
  /// Of a query and a point.
  double pairs_merged_ = 0;
};

}  // namespace

Neighbors search_in_pieces(const runtime::Crew& crew, const Whole& whole, Device home) {
  runtime::Errand host(crew.name(), whole.options.execution, home, Device::cpu());
  Shape shape = (whole.queries != nullptr ? whole.queries->rows : whole.points).shape();
  shape[shape.size() - 1] = whole.options.k;
  Run(crew, whole, host, Best::results_of(host, whole.space.dtype, shape)).search_all();
  const std::vector<Array> results = host.finish();
  return {results[0], results[1]};
}

}  // namespace numkiln::neighbors
