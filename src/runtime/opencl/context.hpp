#pragma once

#include "runtime/accelerator.hpp"

namespace numkiln::opencl {

class Queue;

/// Work on one OpenCL device. Only kernels need more than OpenCL 1.0, or a compiler.
class Context final : public runtime::Accelerator {
 public:
  /// The device must be in the inventory.
  explicit Context(Device device);

  Array allocate(DType dtype, const Shape& shape) override;
  void adopt(const Array& /*array*/) override {}
  [[nodiscard]] bool can_address(const Array& /*array*/) const override { return true; }
  void copy(const Array& from, const Array& to) override;
  void zero(const Array& array) override;
  Array send(const Array& host, DType dtype) override;
  Array fetch(const Array& resident) override;
  void wait() override;
  void launch_generated(const runtime::GeneratedKernel& kernel, std::int64_t blocks,
                        std::span<const Array* const> arrays,
                        std::span<const std::uint64_t> words) override;

 private:
  void write(const Array& host, const Array& to);

  Queue& queue_;
};

}  // namespace numkiln::opencl
