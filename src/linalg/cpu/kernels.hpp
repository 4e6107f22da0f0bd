#pragma once

// The CPU's kernels, which take a range of systems each. For LU and Cholesky they do the same
// arithmetic on a system, so they give the same bits.

#include <atomic>

#include "linalg/problem.hpp"

namespace numkiln::linalg {

inline constexpr int kMostFactoredInRegisters = 4;
/// With given factors, each number is used once, so it costs little that they spill.
inline constexpr int kMostSolvedInRegisters = 8;

/// For LU and Cholesky with one kind of result, on square packed systems with at most one
/// right-hand side. Returns the first system that it has left to another kernel.
int run_in_registers(const Problem& problem, int begin, int end);

/// A SIMD lane holds a system.
void run_by_lanes(const Problem& problem, int begin, int end);

/// A SIMD lane holds a row of one system.
void run_by_strips(const Problem& problem, int begin, int end);

inline void report(const Problem& problem, int system, int info) {
  const Systems& systems = problem.systems;
  if (problem.task.finds_determinant && info > 0) return;
  if (systems.info.data != nullptr) *locate<std::int32_t>(systems, systems.info, system) = info;
  if (info == 0 || systems.first_failure == nullptr) return;
  const UInt64 code = failure_code(system, info);
  const std::atomic_ref<UInt64> earliest(*systems.first_failure);
  for (UInt64 seen = earliest; seen < code && !earliest.compare_exchange_weak(seen, code);) {
  }
}

}  // namespace numkiln::linalg
