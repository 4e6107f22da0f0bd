#include "runtime/parts.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/shapes.hpp"
#include "core/views.hpp"

namespace numkiln::runtime {

Parts::Parts(const Shape& items, std::int64_t limit) : items_(items) {
  if (product(items) == 0) {
    count_ = 0;
    return;
  }
  for (axis_ = items.size() - 1; axis_ >= 0 && inner_items_ * items[axis_] <= limit; --axis_) {
    inner_items_ *= items[axis_];
  }
  if (axis_ < 0) return;
  ranges_ = ceil_div(items[axis_], limit / inner_items_);
  range_length_ = ceil_div(items[axis_], ranges_);
  count_ = product(leading(items, axis_)) * ranges_;
}

std::int64_t Parts::first_item(std::int64_t part) const {
  if (axis_ < 0) return part * inner_items_;
  return (part / ranges_ * items_[axis_] + part % ranges_ * range_length_) * inner_items_;
}

Array Parts::of(const Array& array, std::int64_t part) const {
  if (axis_ < 0) return array;
  const Shape start = unravel(first_item(part), items_);
  Array view =
      slice(array, axis_, start[axis_], std::min(start[axis_] + range_length_, items_[axis_]));
  for (int axis = 0; axis < axis_; ++axis) view = slice(view, axis, start[axis], start[axis] + 1);
  return view;
}

}  // namespace numkiln::runtime
