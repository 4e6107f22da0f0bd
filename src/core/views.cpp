#include "core/views.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>
#include <vector>

#include "core/buffer.hpp"

namespace numkiln {
namespace {

using detail::ArrayAccess;

bool has_addresses(const Array& array) { return array.device().kind() != DeviceKind::kOpenCl; }

/// An OpenCL buffer is aligned for every type, so it may count as starting at 0.
std::int64_t address_of(const Array& array) {
  return has_addresses(array) ? reinterpret_cast<std::intptr_t>(array.data())
                              : ArrayAccess::byte_offset(array);
}

/// Whether each array keeps to its own bytes of a period that all strides are multiples of.
bool interleave(const Array& left, const Array& right) {
  std::int64_t period = 0;
  for (const Array* const array : {&left, &right}) {
    for (int axis = 0; axis < array->rank(); ++axis) {
      if (array->shape()[axis] > 1)
        period = std::gcd(period, array->strides()[axis] * size_of(array->dtype()));
    }
  }
  if (period == 0) return false;
  const std::int64_t lead = ((address_of(right) - address_of(left)) % period + period) % period;
  return lead >= size_of(left.dtype()) && period - lead >= size_of(right.dtype());
}

}  // namespace

Array broadcast_to(const Array& array, const Shape& shape) {
  if (array.shape() == shape) return array;
  const int added = shape.size() - array.rank();
  Strides strides = shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const bool repeats = axis < added || array.shape()[axis - added] != shape[axis];
    strides[axis] = repeats ? 0 : array.strides()[axis - added];
  }
  return ArrayAccess::view(array, shape, strides, 0);
}

Array without_repeats(const Array& array) {
  Shape shape = array.shape();
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (array.strides()[axis] == 0) shape[axis] = std::min<std::int64_t>(shape[axis], 1);
  }
  return ArrayAccess::view(array, shape, array.strides(), 0);
}

Array slice(const Array& array, int axis, std::int64_t begin, std::int64_t end) {
  Shape shape = array.shape();
  shape[axis] = end - begin;
  return ArrayAccess::view(array, shape, array.strides(), begin * array.strides()[axis]);
}

Array swap_axes(const Array& array, int first, int second) {
  Shape shape = array.shape();
  Strides strides = array.strides();
  std::swap(shape[first], shape[second]);
  std::swap(strides[first], strides[second]);
  return ArrayAccess::view(array, shape, strides, 0);
}

ByteRange bytes_spanned(const Array& array) {
  const std::int64_t element = size_of(array.dtype());
  const std::int64_t first = address_of(array);
  ByteRange range{first, first + element};
  for (int axis = 0; axis < array.rank(); ++axis) {
    const std::int64_t reach = (array.shape()[axis] - 1) * array.strides()[axis] * element;
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

bool is_aligned(const Array& array, std::int64_t bytes) {
  return (address_of(array) & (bytes - 1)) == 0;
}

bool may_share_memory(const Array& left, const Array& right) {
  if (left.device() != right.device() || left.size() == 0 || right.size() == 0) return false;
  if (!has_addresses(left) && ArrayAccess::buffer(left) != ArrayAccess::buffer(right)) return false;
  const ByteRange first = bytes_spanned(left);
  const ByteRange second = bytes_spanned(right);
  return first.begin < second.end && second.begin < first.end && !interleave(left, right);
}

bool is_same_view(const Array& left, const Array& right) {
  if (left.shape() != right.shape() || size_of(left.dtype()) != size_of(right.dtype()) ||
      !may_share_memory(left, right) || address_of(left) != address_of(right)) {
    return false;
  }
  for (int axis = 0; axis < left.rank(); ++axis) {
    if (left.shape()[axis] > 1 && left.strides()[axis] != right.strides()[axis]) return false;
  }
  return true;
}

bool may_overlap_itself(const Array& array) {
  if (array.is_contiguous()) return false;
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (array.shape()[axis] > 1) {
      axes.emplace_back(std::abs(array.strides()[axis]), array.shape()[axis]);
    }
  }
  std::ranges::sort(axes);
  // Each axis must step over everything that the finer axes span.
  std::int64_t span = 1;
  for (const auto& [stride, extent] : axes) {
    if (stride < span) return true;
    span += stride * (extent - 1);
  }
  return false;
}

}  // namespace numkiln
