#pragma once

// Which rows belong together, by leading axes or by `batch`.

#include <optional>
#include <string_view>
#include <vector>

#include "neighbors/ranges.hpp"
#include "numkiln/array.hpp"

namespace numkiln::neighbors {

struct Rows {
  Int64 begin;
  Int64 end;

  [[nodiscard]] Int64 count() const { return end - begin; }
};

/// Ranges of rows, on the host.
class Partition {
 public:
  Partition() = default;
  /// Equal ranges.
  Partition(Int64 count, Int64 each) : count_(count), largest_(each) {}
  /// Checks the cloud numbers of `rows` rows. `name` is the argument, and `stream` the array's.
  Partition(std::string_view function, std::string_view name, const Array& batch, Int64 rows,
            void* stream);

  [[nodiscard]] Ranges ranges() const {
    return {is_numbered() ? starts_.data() : nullptr, largest_, count_};
  }
  [[nodiscard]] Int64 largest() const { return largest_; }

  /// Whether it came from a batch.
  [[nodiscard]] bool is_numbered() const { return !starts_.empty(); }
  [[nodiscard]] const std::vector<Int64>& starts() const { return starts_; }
  /// For each range of `runs`, the one here with the same cloud number, or -1.
  [[nodiscard]] std::vector<Int64> matches_of(const Partition& runs) const;

  // Equal ranges are numbered from 0.

  /// Of some of the rows, counted from the first of them. It is numbered, unless this is one cloud.
  [[nodiscard]] Partition clipped(Rows rows) const;
  /// The rows whose cloud numbers lie within those of some rows of another partition.
  [[nodiscard]] Rows rows_matching(const Partition& other, Rows rows) const;

 private:
  [[nodiscard]] Int64 number_of(Int64 range) const {
    return is_numbered() ? numbers_[range] : range;
  }
  void close(Int64 rows);

  Int64 count_ = 0;
  Int64 largest_ = 0;
  std::vector<Int64> starts_;
  std::vector<Int64> numbers_;
};

/// Checks the points' shape, and finds their clouds.
Partition clouds_of(std::string_view function, const Shape& points,
                    const std::optional<Array>& batch, void* stream);

struct Queries {
  /// Broadcast to the clouds.
  Array rows;
  Partition runs;
};

/// Checks queries against the shape of the points, and finds the runs that search one cloud each.
Queries pair_with_clouds(std::string_view function, const Shape& points, const Partition& clouds,
                         const Array& queries, const std::optional<Array>& query_batch,
                         void* stream);

}  // namespace numkiln::neighbors
