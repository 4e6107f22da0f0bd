#pragma once

#include <cstdint>

#include "linalg/cuda/tuning.hpp"
#include "linalg/problem.hpp"
#include "runtime/cuda/kernel.hpp"
#include "runtime/cuda/runtime.hpp"

namespace numkiln::linalg {

struct Plan {
  cuda::Kernel<Systems> kernel;
  cuda::Grid grid;
  /// For Systems::scratch. It does not grow with the batch beyond a fixed limit.
  std::int64_t scratch_bytes = 0;
};

/// Chooses the kernel and the grid. It is a pure function, and needs no GPU.
Plan plan_launch(const Problem& problem, const cuda::Properties& gpu);

/// The same with a given tuning, for orders that have one.
Plan plan_launch(const Problem& problem, const cuda::Properties& gpu, const Tuning& tuning);

}  // namespace numkiln::linalg
