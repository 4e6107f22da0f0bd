#pragma once

// The constants that every kernel of this folder is specialised by, and its report on a system.

#include "linalg/systems.hpp"
#include "runtime/device/divisor.cuh"
#include "runtime/device/number.cuh"

namespace numkiln::linalg {

using namespace device;

using Number = Element<constants::kKind, constants::kSize>;

/// False if the factors are given.
inline constexpr bool kFactors = constants::kFactors;
inline constexpr bool kWritesFactors = constants::kWritesFactors;
/// The given factors are loaded transposed, so the upper triangle has the diagonal of ones, and the
/// rows of the solution are permuted instead of those of the right-hand sides.
inline constexpr bool kTransposed = constants::kTransposed;
inline constexpr bool kConjugated = constants::kConjugated;
/// The right-hand sides that are solved together; 0 if there are none.
inline constexpr int kColumns = constants::kColumns;
/// Whether there are more right-hand sides than kColumns.
inline constexpr bool kHasMoreColumns = constants::kHasMoreColumns;
/// A single right-hand side rides along with the elimination, so that L need not be kept for it.
inline constexpr bool kRides = kFactors && kColumns == 1;

/// `locate`, without its general case if every operand has one batch axis and no pointers.
template <class T>
__forceinline__ T* start_of(const Systems& systems, const Operand& operand, int system) {
  if constexpr (constants::kPlainBatch) {
    return static_cast<T*>(operand.data) + system * operand.batch_strides[0];
  } else {
    return locate<T>(systems, operand, system);
  }
}

/// A^H x = b is A^T conj(x) = conj(b).
__forceinline__ Number incoming(Number b) { return kConjugated ? conjugate(b) : b; }

__forceinline__ Number outgoing(Number x, int info) {
  return select(info == 0, incoming(x), not_a_number<Number>());
}

__forceinline__ int columns_from(const Systems& systems, Int64 first_column) {
  if constexpr (!kHasMoreColumns) return kColumns;
  return static_cast<int>(min(Int64{kColumns}, systems.right_hand_sides - first_column));
}

__forceinline__ void report(const Systems& systems, int system, int info) {
  if (systems.info.data != nullptr) *start_of<int>(systems, systems.info, system) = info;
  if (info != 0 && systems.first_failure != nullptr) {
    atomicMax(systems.first_failure, failure_code(system, info));
  }
}

}  // namespace numkiln::linalg
