#include "core/shapes.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln {

Shape::Shape(std::span<const std::int64_t> values) : Shape() {
  if (values.size() > values_.size()) {
    throw ArgumentError(
        concat("an array has at most ", kMaxRank, " axes, but this one has ", values.size()));
  }
  for (const std::int64_t value : values) (*this)[size_++] = value;
}

void Shape::push_back(std::int64_t value) {
  if (size_ == kMaxRank) throw ArgumentError(concat("an array has at most ", kMaxRank, " axes"));
  (*this)[size_++] = value;
}

std::string to_string(const Shape& shape) {
  std::string text = "(";
  for (int axis = 0; axis < shape.size(); ++axis) {
    text += concat(axis > 0 ? ", " : "", shape[axis]);
  }
  return text + (shape.size() == 1 ? ",)" : ")");
}

std::int64_t product(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

std::optional<std::int64_t> checked_bytes(DType dtype, const Shape& shape) {
  // Zeros are left out of the check, so that strides and partial products cannot overflow either.
  std::int64_t bytes = size_of(dtype);
  for (const std::int64_t extent : shape) {
    if (extent < 0) return std::nullopt;
    if (extent > 0 && __builtin_mul_overflow(bytes, extent, &bytes)) return std::nullopt;
  }
  return product(shape) == 0 ? 0 : bytes;
}

std::int64_t bytes_of(DType dtype, const Shape& shape) {
  if (const auto bytes = checked_bytes(dtype, shape)) return *bytes;
  throw ArgumentError(concat("no array of ", dtype, " can have shape ", shape,
                             ": an extent is negative, or it takes 2^63 bytes or more"));
}

Shape leading(const Shape& shape, int count) {
  return Shape(std::span(shape.begin(), shape.begin() + count));
}

Shape trailing(const Shape& shape, int first) {
  return Shape(std::span(shape.begin() + first, shape.end()));
}

Shape join(Shape front, const Shape& back) {
  for (const std::int64_t extent : back) front.push_back(extent);
  return front;
}

Strides row_major_strides(const Shape& shape) {
  Strides strides = shape;
  std::int64_t step = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    strides[axis] = step;
    step *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

std::optional<Shape> broadcast(const Shape& left, const Shape& right) {
  const bool left_is_longer = left.size() >= right.size();
  Shape result = left_is_longer ? left : right;
  const Shape& shorter = left_is_longer ? right : left;
  for (int axis = 0; axis < shorter.size(); ++axis) {
    std::int64_t& extent = result[result.size() - shorter.size() + axis];
    if (extent == 1) extent = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != extent) return std::nullopt;
  }
  return result;
}

Shape unravel(std::int64_t position, const Shape& shape) {
  Shape indices = shape;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    indices[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return indices;
}

void merge_axes(Shape& shape, std::span<Strides> strides) {
  int kept = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    const bool merges = kept > 0 && std::ranges::all_of(strides, [&](const Strides& steps) {
                          return steps[kept - 1] == steps[axis] * shape[axis];
                        });
    if (merges) {
      shape[kept - 1] *= shape[axis];
    } else {
      shape[kept++] = shape[axis];
    }
    for (Strides& steps : strides) steps[kept - 1] = steps[axis];
  }
  shape = kept > 0 ? leading(shape, kept) : Shape{1};
  for (Strides& steps : strides) steps = kept > 0 ? leading(steps, kept) : Strides{0};
}

}  // namespace numkiln
