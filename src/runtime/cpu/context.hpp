#pragma once

#include "runtime/context.hpp"
#include "runtime/cpu/parallel_for.hpp"

namespace numkiln::cpu {

/// Work on the CPU. Nothing is queued: every call is complete on return.
class Context final : public runtime::Context {
 public:
  Context() : runtime::Context(Device::cpu()) {}

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): back ends run code through it
  void parallel_for(std::int64_t count, std::int64_t grain, RangeBody body) const {
    cpu::parallel_for(count, grain, body);
  }

  /// Replaces each element of a contiguous int64 array by the sum up to and including it.
  static void accumulate(const Array& values);

  Array allocate(DType dtype, const Shape& shape) override;
  void adopt(const Array& /*array*/) override {}
  [[nodiscard]] bool can_address(const Array& array) const override;
  void copy(const Array& from, const Array& to) override;
  void zero(const Array& array) override;
  Array send(const Array& host, DType dtype) override;
  Array fetch(const Array& resident) override { return resident; }
  void wait() override {}
};

}  // namespace numkiln::cpu
