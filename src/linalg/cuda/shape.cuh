#pragma once

// The shape of the matrices, for the kernels that are compiled for one.

#include "linalg/cuda/task.cuh"

namespace numkiln::linalg {

inline constexpr int kRows = constants::kRows;
inline constexpr int kOrder = constants::kOrder;
inline constexpr int kSteps = kRows < kOrder ? kRows : kOrder;

/// A single right-hand side rides along with the elimination or the reflections, which then need
/// not be kept for it.
inline constexpr bool kRides = !kIsCholesky && kFactors && kColumns == 1 && !kInverts;

}  // namespace numkiln::linalg
