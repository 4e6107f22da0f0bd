#pragma once

#include <cstdint>

#include "numkiln/array.hpp"

namespace numkiln::runtime {

/// Cuts the row-major sequence of items into parts that are each a strided view: whole in the axes
/// after one, a range along that one, and a single index in those before it.
class Parts {
 public:
  /// No part has more than `limit` items, which is at least 1.
  Parts(const Shape& items, std::int64_t limit);

  [[nodiscard]] std::int64_t count() const { return count_; }
  /// The row-major position of a part's first item. `count()` gives the number of items.
  [[nodiscard]] std::int64_t first_item(std::int64_t part) const;
  /// A part of an array whose leading axes are the items. It keeps every axis.
  [[nodiscard]] Array of(const Array& array, std::int64_t part) const;

 private:
  Shape items_;
  /// The axis that is cut, or -1 if one part holds everything.
  int axis_ = -1;
  std::int64_t inner_items_ = 1;
  std::int64_t range_length_ = 1;
  std::int64_t ranges_ = 1;
  std::int64_t count_ = 1;
};

}  // namespace numkiln::runtime
