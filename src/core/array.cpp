#include "numkiln/array.hpp"

#include <cstddef>
#include <cstdlib>
#include <limits>

#include "core/buffer.hpp"
#include "core/host_memory.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln {
namespace {

class BorrowedBuffer final : public detail::Buffer {
 public:
  BorrowedBuffer(void* address, BorrowOptions& options)
      : Buffer(address, options.read_only), owner_(std::move(options.owner)) {}

 private:
  std::shared_ptr<const void> owner_;
};

/// Rules out overflow in any later sum of strides times indices.
void check_strides(DType dtype, const Shape& shape, const Strides& strides) {
  if (strides.size() != shape.size()) {
    throw ArgumentError(concat("borrow: there must be a stride for each axis of ", shape,
                               ", but the strides are ", strides));
  }
  constexpr double kAddressable = 0x1p62;
  double reach = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] < 2) continue;
    reach += std::abs(static_cast<double>(strides[axis])) * static_cast<double>(shape[axis]);
  }
  if (reach * static_cast<double>(size_of(dtype)) > kAddressable) {
    throw ArgumentError(
        concat("borrow: shape ", shape, " with strides ", strides, " reaches beyond any memory"));
  }
}

}  // namespace

Array detail::ArrayAccess::make(std::shared_ptr<Buffer> buffer, DType dtype, const Shape& shape,
                                Device device) {
  Array array;
  array.buffer_ = std::move(buffer);
  array.shape_ = shape;
  array.strides_ = row_major_strides(shape);
  array.device_ = device;
  array.dtype_ = dtype;
  return array;
}

Array detail::ArrayAccess::view(const Array& array, const Shape& shape, const Strides& strides,
                                std::int64_t offset) {
  Array result = array;
  result.shape_ = shape;
  result.strides_ = strides;
  result.byte_offset_ += offset * size_of(array.dtype_);
  return result;
}

Array Array::empty(DType dtype, const Shape& shape) {
  return detail::ArrayAccess::make(allocate_host(bytes_of(dtype, shape)), dtype, shape,
                                   Device::cpu());
}

Array Array::borrow(void* data, DType dtype, const Shape& shape, BorrowOptions options) {
  if (bytes_of(dtype, shape) > 0 && data == nullptr) {
    throw ArgumentError(concat("borrow: data is null, but the shape is ", shape));
  }
  if (options.device.kind() == DeviceKind::kOpenCl) {
    throw DeviceError(concat("borrow: memory on ", options.device,
                             " has no address to borrow; copy the array there with asarray"));
  }
  Array array = detail::ArrayAccess::make(std::make_shared<BorrowedBuffer>(data, options), dtype,
                                          shape, options.device);
  if (!options.strides.empty()) {
    check_strides(dtype, shape, options.strides);
    array.strides_ = options.strides;
  }
  return array;
}

Array Array::borrow(const void* data, DType dtype, const Shape& shape, BorrowOptions options) {
  options.read_only = true;
  return borrow(const_cast<void*>(data), dtype, shape, std::move(options));
}

std::int64_t Array::size() const { return product(shape_); }

bool Array::is_contiguous() const {
  if (size() == 0) return true;
  std::int64_t expected = 1;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    if (shape_[axis] != 1 && strides_[axis] != expected) return false;
    expected *= shape_[axis];
  }
  return true;
}

bool Array::is_read_only() const { return buffer_ && buffer_->is_read_only(); }

const void* Array::data() const {
  if (device_.kind() == DeviceKind::kOpenCl) {
    throw DeviceError(
        concat("data: an array on ", device_, " has no address; copy it to the cpu with asarray"));
  }
  return buffer_ ? static_cast<const std::byte*>(buffer_->address()) + byte_offset_ : nullptr;
}

void* Array::mutable_data() const {
  if (is_read_only()) throw ArgumentError("mutable_data: the array is read-only");
  return const_cast<void*>(data());
}

void Array::require(DType dtype) const {
  if (dtype != dtype_) {
    throw DTypeError(concat("data: asked for ", dtype, ", but the array holds ", dtype_));
  }
}

}  // namespace numkiln
