#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "numkiln/device.hpp"
#include "numkiln/dtype.hpp"
#include "numkiln/export.hpp"
#include "numkiln/shape.hpp"

namespace numkiln {

namespace detail {
class Buffer;
struct ArrayAccess;
}  // namespace detail

/// How borrowed memory is laid out, and where.
struct BorrowOptions {
  /// In elements. Empty means row-major without gaps.
  Strides strides{};
  Device device{};
  /// Kept alive as long as the array or a copy of it is.
  std::shared_ptr<const void> owner{};
  /// Refuses use as an output. Memory borrowed through a pointer to const always does.
  bool read_only = false;
};

/// A strided view of memory on one device, owned or borrowed. Copies share the elements.
class NUMKILN_API Array {
 public:
  /// A float32 array of shape (0,).
  Array() = default;

  /// A new row-major array on the CPU, with its elements unset.
  static Array empty(DType dtype, const Shape& shape);

  /// A view of the caller's memory. `data` addresses the element whose indices are all 0. The
  /// memory is on the CPU or a CUDA GPU.
  static Array borrow(void* data, DType dtype, const Shape& shape, BorrowOptions options = {});
  static Array borrow(const void* data, DType dtype, const Shape& shape,
                      BorrowOptions options = {});
  template <class T>
  static Array borrow(T* data, const Shape& shape, BorrowOptions options = {}) {
    return borrow(data, dtype_of<T>(), shape, std::move(options));
  }

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const Strides& strides() const { return strides_; }
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] int rank() const { return shape_.size(); }
  /// The number of elements.
  [[nodiscard]] std::int64_t size() const;
  /// Whether the elements lie in row-major order without gaps.
  [[nodiscard]] bool is_contiguous() const;
  [[nodiscard]] bool is_read_only() const;

  /// The address, on the array's device, of the element whose indices are all 0. Throws
  /// DeviceError on an OpenCL device, whose memory has no addresses.
  [[nodiscard]] const void* data() const;
  /// The same for writing. Throws ArgumentError if the array is read-only.
  [[nodiscard]] void* mutable_data() const;

  /// The typed forms throw DTypeError unless T is the element type.
  template <class T>
  [[nodiscard]] const T* data() const {
    require(dtype_of<T>());
    return static_cast<const T*>(data());
  }
  template <class T>
  [[nodiscard]] T* mutable_data() const {
    require(dtype_of<T>());
    return static_cast<T*>(mutable_data());
  }

 private:
  friend struct detail::ArrayAccess;

  void require(DType dtype) const;

  std::shared_ptr<detail::Buffer> buffer_;
  std::int64_t byte_offset_ = 0;
  Shape shape_{0};
  Strides strides_{1};
  Device device_;
  DType dtype_ = DType::kFloat32;
};

}  // namespace numkiln
