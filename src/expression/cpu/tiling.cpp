#include "expression/cpu/tiling.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"

namespace numkiln::expression {
namespace {

/// With a cross axis, every array is read in short pieces. Longer pieces save more time than a
/// block loses by outgrowing the first cache.
constexpr std::int64_t kCrossRows = 32;
constexpr std::int64_t kCrossGrowth = 8;

/// The innermost axis that fills a good part of a block, else the longest.
int choose_row_axis(const Loop& loop, std::int64_t wanted) {
  for (int axis = loop.last_axis() - 1; axis >= 0; --axis) {
    if (4 * loop.shape[axis] >= wanted) return axis;
  }
  return static_cast<int>(std::max_element(loop.shape.begin(), loop.shape.end() - 1) -
                          loop.shape.begin());
}

}  // namespace

Tiling::Tiling(const Loop& loop, std::int64_t block) : extents(loop.shape), counts(loop.shape) {
  const int last = loop.last_axis();
  if (loop.cross_axis != Loop::kNoAxis) block *= kCrossGrowth;
  for (int axis = 0; axis < last; ++axis) extents[axis] = 1;
  extents[last] =
      std::min(loop.shape[last], loop.cross_axis == Loop::kNoAxis ? block : block / kCrossRows);
  const std::int64_t rows = block / extents[last];
  if (last > 0 && rows > 1) {
    row_axis = loop.cross_axis == Loop::kNoAxis ? choose_row_axis(loop, rows) : loop.cross_axis;
    extents[row_axis] = std::min(rows, loop.shape[row_axis]);
  }
  for (int axis = 0; axis <= last; ++axis) counts[axis] = ceil_div(loop.shape[axis], extents[axis]);
}

}  // namespace numkiln::expression
