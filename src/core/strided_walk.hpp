#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "core/shapes.hpp"

namespace numkiln {

/// Walks several arrays of one shape together, in row-major order, by runs along the last axis.
template <std::size_t Count>
class StridedWalk {
 public:
  using Offsets = std::array<std::int64_t, Count>;

  StridedWalk(const Shape& shape, const std::array<Strides, Count>& strides)
      : shape_(shape), strides_(strides) {
    merge_axes(shape_, strides_);
  }

  /// The step of one array within a run, in elements.
  [[nodiscard]] std::int64_t step(std::size_t array) const {
    return strides_[array][shape_.size() - 1];
  }

  /// Calls `visit(offsets, length)` for each run of the elements from `begin` up to `end`.
  template <class Visit>
  void for_each_run(std::int64_t begin, std::int64_t end, const Visit& visit) const {
    if (begin >= end) return;
    const int last = shape_.size() - 1;
    Shape indices = unravel(begin, shape_);
    while (begin < end) {
      Offsets offsets{};
      for (std::size_t array = 0; array < Count; ++array) {
        for (int axis = 0; axis <= last; ++axis) {
          offsets[array] += indices[axis] * strides_[array][axis];
        }
      }
      const std::int64_t length = std::min(shape_[last] - indices[last], end - begin);
      visit(offsets, length);
      begin += length;
      indices[last] = 0;
      for (int axis = last - 1; axis >= 0 && ++indices[axis] == shape_[axis]; --axis) {
        indices[axis] = 0;
      }
    }
  }

 private:
  Shape shape_;
  std::array<Strides, Count> strides_;
};

}  // namespace numkiln
