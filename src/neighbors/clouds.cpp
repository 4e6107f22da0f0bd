#include "neighbors/clouds.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/cuts.hpp"
#include "core/dtypes.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "core/views.hpp"
#include "neighbors/request.hpp"
#include "numkiln/error.hpp"
#include "numkiln/execution.hpp"

namespace numkiln::neighbors {
namespace {

static_assert(std::is_same_v<Int64, std::int64_t>);

/// Calls `changed(row, number)` for the first row, and each whose number is not that of the last.
template <class Changed>
void for_each_change(const Array& batch, const Changed& changed) {
  visit_dtype(batch.dtype(), [&]<class Number>(Number last) {
    if constexpr (std::is_integral_v<Number>) {
      const auto* const bytes = static_cast<const char*>(batch.data());
      const Int64 step = batch.strides()[0] * Int64{sizeof(Number)};
      for (Int64 row = 0, rows = batch.size(); row < rows; ++row) {
        Number number{};
        std::memcpy(&number, bytes + row * step, sizeof number);
        if (row == 0 || number != last) changed(row, static_cast<Int64>(number));
        last = number;
      }
    }
  });
}

Shape all_but_last(const Shape& shape, int axes) {
  return leading(shape, std::max(shape.size() - axes, 0));
}

}  // namespace

Partition::Partition(std::string_view function, std::string_view name, const Array& batch,
                     Int64 rows, void* stream) {
  if (batch.shape() != Shape{rows}) {
    throw ArgumentError(concat(function, ": ", name, " must have one cloud number for each of the ",
                               rows, " rows, but has shape ", batch.shape()));
  }
  if (rows > 0 && !is_integer(batch.dtype())) {
    throw DTypeError(
        concat(function, ": ", name, " must hold integers, but holds ", batch.dtype()));
  }
  for_each_change(asarray(batch, Device::cpu(), stream), [&](Int64 row, Int64 number) {
    if (number < 0 || (row > 0 && number < numbers_.back())) {
      throw ArgumentError(concat(function, ": ", name, " must be sorted and not negative, but has ",
                                 number, " at ", row,
                                 row > 0 ? concat(", after ", numbers_.back()) : ""));
    }
    starts_.push_back(row);
    numbers_.push_back(number);
  });
  close(rows);
}

void Partition::close(Int64 rows) {
  starts_.push_back(rows);
  count_ = std::ssize(numbers_);
  for (Int64 range = 0; range < count_; ++range)
    largest_ = std::max(largest_, ranges().size(range));
}

std::vector<Int64> Partition::matches_of(const Partition& runs) const {
  if (!is_numbered()) return runs.numbers_;
  std::vector<Int64> matches;
  matches.reserve(runs.numbers_.size());
  auto next = numbers_.begin();
  for (const Int64 number : runs.numbers_) {
    next = std::lower_bound(next, numbers_.end(), number);
    matches.push_back(next != numbers_.end() && *next == number ? next - numbers_.begin() : -1);
  }
  return matches;
}

Partition Partition::clipped(Rows rows) const {
  if (!is_numbered() && count_ == 1) return {1, rows.count()};
  const Ranges all = ranges();
  Partition part;
  for (Int64 row = rows.begin, range = all.range_of_row(row); row < rows.end;
       row = all.start(++range)) {
    part.starts_.push_back(row - rows.begin);
    part.numbers_.push_back(number_of(range));
  }
  part.close(rows.count());
  return part;
}

Rows Partition::rows_matching(const Partition& other, Rows rows) const {
  if (rows.count() == 0) return {0, 0};
  const Int64 least = other.number_of(other.ranges().range_of_row(rows.begin));
  const Int64 most = other.number_of(other.ranges().range_of_row(rows.end - 1));
  return {ranges().start(first_where(0, count_, [&](Int64 at) { return number_of(at) >= least; })),
          ranges().start(first_where(0, count_, [&](Int64 at) { return number_of(at) > most; }))};
}

Partition clouds_of(std::string_view function, const Shape& points,
                    const std::optional<Array>& batch, void* stream) {
  if (points.size() < 2) {
    throw ArgumentError(concat(function, ": points must have shape (n, d), which is (n, 1) on a ",
                               "line, but has shape ", points));
  }
  if (batch && points.size() > 2) {
    throw ArgumentError(concat(function, ": with a batch, points must have shape (n, d), but has ",
                               "shape ", points));
  }
  const Int64 rows = product(all_but_last(points, 1));
  if (rows >= kNobody) {
    throw ArgumentError(
        concat(function, ": there must be fewer than ", kNobody, " points, but there are ", rows));
  }
  if (batch) return {function, "batch", *batch, rows, stream};
  return {product(all_but_last(points, 2)), points[points.size() - 2]};
}

Queries pair_with_clouds(std::string_view function, const Shape& points, const Partition& clouds,
                         const Array& queries, const std::optional<Array>& query_batch,
                         void* stream) {
  const Shape& shape = queries.shape();
  const auto mismatch = [&](std::string_view rule) {
    return ArgumentError(concat(function, ": ", rule, ", but the queries have shape ", shape,
                                " and the points ", points));
  };
  if (shape.empty() || shape[shape.size() - 1] != points[points.size() - 1]) {
    throw mismatch("queries and points must have the same dimension, in their last axes");
  }
  if (clouds.is_numbered() != query_batch.has_value()) {
    throw ArgumentError(
        concat(function, ": with queries, give both batch and query_batch, or ", "neither"));
  }
  if (query_batch) {
    if (shape.size() != 2) throw mismatch("with a batch, queries must have shape (m, d)");
    return {queries, {function, "query_batch", *query_batch, shape[0], stream}};
  }
  if (points.size() == 2) return {queries, {1, product(all_but_last(shape, 1))}};

  const Shape cloud_axes = all_but_last(points, 2);
  const std::optional<Shape> axes = broadcast(cloud_axes, all_but_last(shape, 2));
  if (!axes || (product(cloud_axes) != 1 && product(*axes) != product(cloud_axes))) {
    throw mismatch("the leading axes of the queries must broadcast to those of the points");
  }
  const Array rows =
      broadcast_to(queries, join(*axes, trailing(shape, std::max(shape.size() - 2, 0))));
  const Int64 count = clouds.ranges().count;
  return {rows, {count, product(all_but_last(rows.shape(), 1)) / std::max<Int64>(count, 1)}};
}

}  // namespace numkiln::neighbors
