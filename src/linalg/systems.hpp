#pragma once

// A batch of linear systems as the kernels see it. Both host and device compile this file.

#include "runtime/device/basics.hpp"

namespace numkiln::linalg {

using device::Int64;
using device::UInt64;

enum class Method : unsigned char { kLu, kCholesky, kQr };

/// The info of a system whose own order is negative or too large.
inline constexpr int kBadOrder = -1;
/// The info of a system whose pivots no factorisation could have made.
inline constexpr int kBadPivots = -2;

/// One matrix, vector or number for each system. Strides count elements.
struct Operand {
  /// Null if the task has no use for it.
  void* data;
  Int64 row_stride;
  Int64 column_stride;
  Int64 batch_strides[device::kMaxAxes];
  /// `data` is an array of pointers, one for each system, which the batch strides index.
  bool is_pointer_array;
};

struct Systems {
  static constexpr const char* kTypeName = "numkiln::linalg::Systems";

  int count;
  /// Of each matrix, and of `b`.
  int rows;
  /// The columns of each matrix, and the rows of `x`.
  int order;
  Int64 right_hand_sides;
  int batch_rank;
  int batch_extents[device::kMaxAxes];

  /// The matrices, or their factors if those are given.
  Operand a;
  Operand b;
  /// May be `b` itself, as `factors` may be `a`.
  Operand x;
  Operand factors;
  /// int32, for LU and QR, whose form is up to the back end. Written with `factors`, or read if the
  /// factors are given.
  Operand pivots;
  /// The same for QR: LAPACK's tau for each reflector, and then the scale of the matrix.
  Operand weights;
  /// int32: the order of each system, if they differ.
  Operand orders;
  /// The determinant, if it is wanted. The logarithm is real.
  Operand sign;
  Operand logarithm;
  /// int32.
  Operand info;
  /// If not null, raised to the `failure_code` of every system that fails.
  UInt64* first_failure;
  /// For QR: a column is dependent if its squared norm falls to this share of the largest.
  double least_share;
  /// For kernels that keep a matrix in global memory.
  void* scratch;
};

/// The first element of one system's operand.
template <class T>
constexpr T* locate(const Systems& systems, const Operand& operand, int system) {
  auto rest = static_cast<unsigned>(system);
  Int64 offset = 0;
  for (int axis = systems.batch_rank - 1; axis > 0; --axis) {
    const auto extent = static_cast<unsigned>(systems.batch_extents[axis]);
    offset += rest % extent * operand.batch_strides[axis];
    rest /= extent;
  }
  offset += rest * operand.batch_strides[0];
  return operand.is_pointer_array ? static_cast<T* const*>(operand.data)[offset]
                                  : static_cast<T*>(operand.data) + offset;
}

/// The order that a system was given, or kBadOrder.
constexpr int own_order(const Systems& systems, int system) {
  if (systems.orders.data == nullptr) return systems.order;
  const int order = *locate<const int>(systems, systems.orders, system);
  return order >= 0 && order <= systems.order ? order : kBadOrder;
}

/// QR scales a right-hand side by this or its inverse, if it lies further than that from one. Its
/// sums then stay in range, whatever the size of the matrix.
template <class Real>
inline constexpr Real kModerateSize = static_cast<Real>(sizeof(Real) == 4 ? 0x1p64 : 0x1p512);

/// Never zero, and larger for an earlier system.
constexpr UInt64 failure_code(int system, int info) {
  return static_cast<UInt64>(~static_cast<unsigned>(system)) << 32 | static_cast<unsigned>(info);
}
constexpr int failed_system(UInt64 code) { return static_cast<int>(~(code >> 32)); }
constexpr int failed_info(UInt64 code) { return static_cast<int>(code); }

/// Step `step` (from 0) of a factorisation exchanges its row with itself or a later one. SciPy's
/// pivots, which count from 0, always break this rule at the last step.
constexpr bool is_possible_pivot(int pivot, int step, int order) {
  return pivot > step && pivot <= order;
}

/// A given pivot, for a system whose own order is `order`. Zero stands for any impossible one.
constexpr int checked_pivot(int pivot, int step, int order) {
  if (step >= order) return step + 1;
  return is_possible_pivot(pivot, step, order) ? pivot : 0;
}

/// The pivot of a system whose own order is `order`, from that of its padded matrix. A NaN or an
/// infinity can draw the search into the padding.
constexpr int own_pivot(int pivot, int step, int order) {
  if (step >= order) return step + 1;
  return pivot < order ? pivot : order;
}

/// The info of a system whose own order is `order`, from that of its padded matrix.
constexpr int own_info(int info, int order) {
  if (order == kBadOrder) return kBadOrder;
  return info > order ? 0 : info;
}

}  // namespace numkiln::linalg
