#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "expression/cpu/schedule.hpp"
#include "expression/gpu/layout.hpp"
#include "expression/loop.hpp"
#include "expression/routine.hpp"
#include "runtime/cpu/context.hpp"
#include "runtime/cuda/context.hpp"
#include "runtime/job.hpp"
#include "runtime/opencl/context.hpp"

namespace numkiln::expression {

/// Runs a routine for every element of some arrays, on any device. One thread uses it at a time.
class ElementLoop {
 public:
  explicit ElementLoop(Routine routine);

  [[nodiscard]] const Routine& routine() const { return routine_; }

  /// For the cost model, which takes a core to do 30 in a nanosecond.
  [[nodiscard]] double flops_per_element() const { return 30 * schedule_.nanoseconds_per_element; }

  /// Runs the prologue, and returns the scalars of the body; or nothing if it refuses.
  [[nodiscard]] std::optional<std::vector<std::uint64_t>> share(
      std::span<const std::uint64_t> scalars) const;

  void run(cpu::Context& context, const Work& work) const;
  void run(runtime::Accelerator& context, const Work& work);

  /// The same from the routine's own scalars, for one that never refuses.
  template <class Context>
  void run(Context& context, const runtime::Part& part, std::span<const std::uint64_t> scalars) {
    const auto shared = share(scalars).value_or(std::vector<std::uint64_t>{});
    run(context, {part.items, part.inputs, part.outputs, shared});
  }

 private:
  Routine routine_;
  Schedule schedule_;
  std::map<Layout, const runtime::GeneratedKernel*> kernels_;
};

/// `body(context, part)` as every back end. It must outlive the job.
template <class Body>
runtime::Backends on_every_device(const Body& body) {
  return {std::cref(body), std::cref(body), std::cref(body)};
}

}  // namespace numkiln::expression
