#pragma once

#include "runtime/accelerator.hpp"
#include "runtime/cuda/kernel.hpp"
#include "runtime/cuda/runtime.hpp"
#include "runtime/device/tensor_map.hpp"

namespace numkiln::cuda {

/// Work on one stream of one GPU.
class Context : public runtime::Accelerator {
 public:
  using runtime::Accelerator::Accelerator;

  [[nodiscard]] virtual const Properties& properties() const = 0;

  /// Queues a kernel, compiling it first if this is its first use.
  template <class Arguments>
  void launch(const Kernel<Arguments>& kernel, const Grid& grid, const Arguments& arguments) {
    launch_untyped(kernel.spec, grid, &arguments);
  }

  /// Host memory that kernels may write. The values are there after `wait`.
  virtual Array allocate_on_host(DType dtype, const Shape& shape) = 0;

  /// The uint32 `values` in the order of their uint32 `keys`, fewer than 2^31. Those with equal
  /// keys keep their order. Both arrays are overwritten.
  virtual Array sort_by_key(const Array& keys, const Array& values) = 0;

  /// Replaces each element of a contiguous int64 array by the sum up to and including it.
  virtual void accumulate(const Array& values) = 0;

  /// cuFFT's unscaled transform of each row of a contiguous complex array. `y` may be `x`.
  virtual void transform_rows(const Array& x, const Array& y, bool is_inverse) = 0;

  /// For sm_90 and later: an array of three axes and 16-bit elements, whose rows are contiguous and
  /// aligned to 16 bytes. The rows of a box have 64 or 128 bytes, and arrive swizzled.
  [[nodiscard]] virtual device::TensorMap map_boxes(const Array& array, const Shape& box) const = 0;

 private:
  virtual void launch_untyped(const KernelSpec& spec, const Grid& grid, const void* arguments) = 0;
};

}  // namespace numkiln::cuda
