#pragma once

#include <memory>
#include <span>
#include <vector>

#include "numkiln/execution.hpp"
#include "runtime/context.hpp"
#include "runtime/job.hpp"
#include "runtime/parts.hpp"

namespace numkiln::runtime {

/// The stages of a job on one device, and the contexts that they run on.
class Pipeline {
 public:
  Pipeline(const Job& job, const Execution& execution, Context& home, Device device);

  /// Whether anything has to move or change its type.
  [[nodiscard]] bool needs_staging(std::span<const Array> results);

  /// Runs the parts from `begin` up to `end`.
  void run(const Parts& parts, std::int64_t begin, std::int64_t end,
           std::span<const Array> results);

 private:
  Context& worker(std::size_t slot);
  void report(Context& context, double share) const;

  const Job& job_;
  const Execution& execution_;
  Context& home_;
  /// Empty if the work runs at home.
  std::vector<std::unique_ptr<Context>> workers_;
};

}  // namespace numkiln::runtime
