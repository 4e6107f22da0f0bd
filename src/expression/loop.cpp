#include "expression/loop.hpp"

#include <cstdlib>
#include <utility>

#include "core/shapes.hpp"

namespace numkiln::expression {
namespace {

/// Shorter axes would leave most of a tile empty.
constexpr std::int64_t kShortestTiledAxis = 16;
/// Below this stride, neighbours share a cache line anyway.
constexpr std::int64_t kFarBytes = 64;

void sort_axes(Loop& loop, std::size_t by_port) {
  const Strides& key = loop.strides[by_port];
  for (int next = 1; next < loop.shape.size(); ++next) {
    for (int axis = next; axis > 0 && std::abs(key[axis - 1]) < std::abs(key[axis]); --axis) {
      std::swap(loop.shape[axis - 1], loop.shape[axis]);
      for (Strides& strides : loop.strides) std::swap(strides[axis - 1], strides[axis]);
    }
  }
}

int find_cross_axis(const Loop& loop) {
  const int last = loop.last_axis();
  if (loop.shape[last] < kShortestTiledAxis) return Loop::kNoAxis;
  for (const Strides& strides : loop.strides) {
    if (std::abs(strides[last]) < kFarBytes) continue;
    for (int axis = 0; axis < last; ++axis) {
      const bool is_near = strides[axis] != 0 && std::abs(strides[axis]) < kFarBytes;
      if (is_near && loop.shape[axis] >= kShortestTiledAxis) return axis;
    }
  }
  return Loop::kNoAxis;
}

}  // namespace

Loop::Loop(const Work& work)
    : shape(work.items), strides(work.inputs.size() + work.outputs.size()) {
  for (std::size_t port = 0; port < strides.size(); ++port) {
    const Array& array = work.array(port);
    const std::int64_t element = size_of(array.dtype());
    // The stride of an axis of extent 1 may be anything.
    for (int axis = 0; axis < shape.size(); ++axis) {
      strides[port].push_back(shape[axis] > 1 ? array.strides()[axis] * element : 0);
    }
  }
  if (shape.size() != 1) {
    sort_axes(*this, work.inputs.size());
    merge_axes(shape, strides);
  }
  if (shape.size() > 1) cross_axis = find_cross_axis(*this);
}

}  // namespace numkiln::expression
