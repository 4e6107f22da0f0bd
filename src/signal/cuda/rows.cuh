#pragma once

#include "runtime/device/number.cuh"
#include "signal/cuda/arguments.hpp"

namespace numkiln::signal {

using Number = device::Element<'c', constants::kSize>;
using Real = device::RealOf<Number>;

struct Row {
  const Number* x;
  Number* y;
};

/// Without `HasAxes`, the rows must have only one.
template <bool HasAxes = true>
__forceinline__ Row row_at(const RowArguments& rows, unsigned index) {
  Row row{static_cast<const Number*>(rows.x), static_cast<Number*>(rows.y)};
#pragma unroll 1
  for (int axis = HasAxes ? rows.axes - 1 : 0; axis > 0; --axis) {
    row.x += index % rows.extents[axis] * rows.from.strides[axis];
    row.y += index % rows.extents[axis] * rows.to.strides[axis];
    index /= rows.extents[axis];
  }
  return {row.x + index * rows.from.strides[0], row.y + index * rows.to.strides[0]};
}

}  // namespace numkiln::signal
