#include "signal/cuda/split_columns.hpp"

#include <cmath>

namespace numkiln::signal {
namespace {

/// Its square is below 2^23, so the angles of the twiddles are ratios of exact floats.
constexpr int kLongestPass = 2048;

/// With one more axis, ahead of the others.
RowPlaces with_axis(const RowPlaces& places, int axes, Int64 stride, Int64 step) {
  RowPlaces more{step, {stride}};
  for (int axis = 0; axis < axes; ++axis) more.strides[axis + 1] = places.strides[axis];
  return more;
}

RowArguments pass_over(const RowArguments& columns, int extent, int row_size) {
  RowArguments pass = columns;
  pass.length = row_size;
  pass.count *= extent;
  pass.extents[0] = extent;
  for (int axis = 0; axis < columns.axes; ++axis) pass.extents[axis + 1] = columns.extents[axis];
  ++pass.axes;
  return pass;
}

}  // namespace

std::optional<int> count_strands(const RowArguments& columns) {
  for (auto length = static_cast<Int64>(std::sqrt(columns.length));
       length > 1 && length * kLongestPass >= columns.length; --length) {
    if (columns.length % length == 0 && columns.shift % length == 0)
      return static_cast<int>(columns.length / length);
  }
  return std::nullopt;
}

std::array<RowArguments, 2> split_columns(const RowArguments& columns, int strands, void* scratch) {
  const auto length = static_cast<int>(columns.length / strands);
  const int axes = columns.axes;
  const Int64 count = columns.count;
  RowPlaces dense{};
  for (Int64 axis = axes - 1, stride = 1; axis >= 0; stride *= columns.extents[axis--])
    dense.strides[axis] = stride;

  RowArguments first = pass_over(columns, strands, length);
  first.from = with_axis(columns.from, axes, columns.from.step, strands * columns.from.step);
  first.y = scratch;
  first.to = with_axis(dense, axes, count, strands * count);
  first.scale = 1;
  first.shift = 0;

  RowArguments second = pass_over(columns, length, strands);
  second.x = scratch;
  second.from = with_axis(dense, axes, strands * count, count);
  second.to = with_axis(columns.to, axes, columns.to.step, length * columns.to.step);
  second.given = strands;
  second.shift /= length;
  return {first, second};
}

}  // namespace numkiln::signal
