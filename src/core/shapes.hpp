#pragma once

// Arithmetic on shapes and strides.

#include <cstdint>
#include <optional>
#include <span>

#include "numkiln/dtype.hpp"
#include "numkiln/shape.hpp"

namespace numkiln {

/// The number of elements. The shape must be that of an array, which rules out overflow.
std::int64_t product(const Shape& shape);

/// The bytes of a row-major array, or nothing if an extent is negative or 63 bits cannot hold them.
std::optional<std::int64_t> checked_bytes(DType dtype, const Shape& shape);

/// The same, or an ArgumentError.
std::int64_t bytes_of(DType dtype, const Shape& shape);

/// The first `count` axes.
Shape leading(const Shape& shape, int count);

/// The axes from `first` on.
Shape trailing(const Shape& shape, int first);

Shape join(Shape front, const Shape& back);

Strides row_major_strides(const Shape& shape);

/// NumPy's broadcast of two shapes, or nothing if they do not fit.
std::optional<Shape> broadcast(const Shape& left, const Shape& right);

/// The indices of element `position`, counted in row-major order.
Shape unravel(std::int64_t position, const Shape& shape);

/// Drops axes of extent 1 and merges neighbours that every one of `strides` walks evenly. The
/// row-major order of the elements stays, and at least one axis is left.
void merge_axes(Shape& shape, std::span<Strides> strides);

}  // namespace numkiln
