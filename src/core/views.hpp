#pragma once

// Other views of an array's elements, and questions about where they lie.

#include <cstdint>

#include "numkiln/array.hpp"

namespace numkiln {

/// Repeats `array` to a shape that it broadcasts to.
Array broadcast_to(const Array& array, const Shape& shape);

/// Undoes broadcasting: each axis of stride 0 gets extent 1.
Array without_repeats(const Array& array);

/// The indices from `begin` up to `end` of one axis.
Array slice(const Array& array, int axis, std::int64_t begin, std::int64_t end);

Array swap_axes(const Array& array, int first, int second);

/// A single number on the CPU, which may go with arrays on any device.
inline bool is_host_scalar(const Array& array) {
  return array.rank() == 0 && array.device() == Device::cpu();
}

struct ByteRange {
  std::int64_t begin;
  std::int64_t end;
};

/// Where an array that is not empty lies: as addresses, or in an OpenCL buffer as offsets.
ByteRange bytes_spanned(const Array& array);

/// `bytes` is a power of two.
bool is_aligned(const Array& array, std::int64_t bytes);

/// False if the arrays lie apart, or if their strides prove that they interleave, as two columns
/// do.
bool may_share_memory(const Array& left, const Array& right);

/// Whether each element of one array lies exactly on that of the other.
bool is_same_view(const Array& left, const Array& right);

/// False if the strides prove that every element has an address of its own.
bool may_overlap_itself(const Array& array);

}  // namespace numkiln
