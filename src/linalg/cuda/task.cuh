#pragma once

// The constants that every kernel of this folder is specialised by, and what follows from them for
// one system: its order, what enters and leaves it, and its report.

#include "linalg/cuda/layout.hpp"
#include "linalg/systems.hpp"
#include "runtime/device/chunks.cuh"
#include "runtime/device/divisor.cuh"
#include "runtime/device/number.cuh"

namespace numkiln::linalg {

using namespace device;

using Number = Element<constants::kKind, constants::kSize>;
using Real = RealOf<Number>;
/// A size, as an integer that orders as it does.
using SizeBits = decltype(ordered_bits(Real{}));

inline constexpr int kChunkElements = kWidestChunk / sizeof(Number);
using WideChunk = Chunk<Number, kChunkElements>;

inline constexpr auto kMethod = static_cast<Method>(constants::kMethod);
inline constexpr bool kIsLu = kMethod == Method::kLu;
inline constexpr bool kIsCholesky = kMethod == Method::kCholesky;
inline constexpr bool kIsQr = kMethod == Method::kQr;

// As in Task.
inline constexpr bool kFactors = constants::kFactors;
inline constexpr bool kWritesFactors = constants::kWritesFactors;
inline constexpr bool kInverts = constants::kInverts;
inline constexpr bool kKeepsUpper = constants::kKeepsUpper;
inline constexpr bool kFindsDeterminant = constants::kFindsDeterminant;

inline constexpr bool kHasOrders = constants::kHasOrders;
/// Given factors of LU are loaded transposed, so the upper triangle has the diagonal of ones, and
/// the rows of the solution are permuted instead of those of the right-hand sides.
inline constexpr bool kTransposed = constants::kTransposed;
inline constexpr bool kConjugated = constants::kConjugated;
/// The right-hand sides that are solved together; 0 if there are none.
inline constexpr int kColumns = constants::kColumns;
/// Whether there are exactly kColumns right-hand sides.
inline constexpr bool kIsOneBlock = constants::kIsOneBlock;
/// Whether the elimination must go on after a zero pivot, and keep its exchanges.
inline constexpr bool kNotesPivots = kWritesFactors || kFindsDeterminant;

inline constexpr auto kMatrixLayout = static_cast<Layout>(constants::kMatrixLayout);
inline constexpr auto kFactorsLayout = static_cast<Layout>(constants::kFactorsLayout);
inline constexpr auto kRhsLayout = static_cast<Layout>(constants::kRhsLayout);
inline constexpr auto kSolutionLayout = static_cast<Layout>(constants::kSolutionLayout);

/// Within the block. The shuffle shows the compiler that a branch on it keeps the warp together, so
/// that it need not compile every later shuffle a second time.
__forceinline__ int warp_index() { return from_lane<kWarpSize>(threadIdx.x / kWarpSize, 0); }

/// `locate`, without its general case if every operand has one batch axis and no pointers.
template <class T>
__forceinline__ T* start_of(const Systems& systems, const Operand& operand, int system) {
  if constexpr (constants::kPlainBatch) {
    return static_cast<T*>(operand.data) + system * operand.batch_strides[0];
  } else {
    return locate<T>(systems, operand, system);
  }
}

/// Asks for the pointers that a system needs after that of its matrix, which would otherwise be
/// waited for one after another. Arrays of pointers have one axis.
__forceinline__ void prefetch_pointers(const Systems& systems, int system) {
  const auto prefetch = [&](const Operand& operand) {
    if (constants::kPlainBatch || !operand.is_pointer_array) return;
    void** const pointer = static_cast<void**>(operand.data) + system * operand.batch_strides[0];
    asm volatile("prefetch.global.L1 [%0];" ::"l"(pointer));
  };
  prefetch(systems.b);
  prefetch(systems.pivots);
}

/// One system's operand in global memory.
template <class T>
class View {
 public:
  __forceinline__ View(const Systems& systems, const Operand& operand, int system)
      : first_(start_of<T>(systems, operand, system)), operand_(operand) {}

  __forceinline__ T& operator()(Int64 row, Int64 column = 0) const {
    return first_[row * operand_.row_stride + column * operand_.column_stride];
  }

 private:
  T* first_;
  const Operand& operand_;
};

/// A system, and whether it is one of the batch or only a repeat of the last, which stores nothing.
struct Assignment {
  __forceinline__ Assignment(const Systems& systems, int index)
      : system(min(index, systems.count - 1)),
        is_real(index < systems.count),
        order(kHasOrders ? own_order(systems, system) : systems.order) {}

  /// Whether a row or column lies beyond the system's own order.
  __forceinline__ bool pads(int index) const { return kHasOrders && index >= order; }

  __forceinline__ int info_from(int padded) const {
    return kHasOrders ? own_info(padded, order) : padded;
  }

  __forceinline__ int pivot_from(int padded, int step) const {
    return kHasOrders ? own_pivot(padded, step, order) : padded;
  }

  int system;
  bool is_real;
  int order;
};

__forceinline__ Number identity(Int64 row, Int64 column) {
  return Number{row == column ? Real{1} : Real{0}};
}

/// Whether an entry on the diagonal of the factors fails its system.
__forceinline__ bool fails(Number diagonal) {
  return kIsCholesky ? !(magnitude(diagonal) > 0) : magnitude(diagonal) == 0;
}

/// A^H x = b is A^T conj(x) = conj(b).
__forceinline__ Number incoming(Number b) { return kConjugated ? conjugate(b) : b; }

__forceinline__ Number outgoing(Number x, int info) {
  return select(info == 0, incoming(x), not_a_number<Number>());
}

/// The right-hand sides of one system, as the substitution takes them.
class RightHandSides {
 public:
  __forceinline__ RightHandSides(const Systems& systems, const Assignment& own)
      : b_(systems, kInverts ? systems.a : systems.b, own.system), own_(own) {}

  __forceinline__ Number operator()(int row, Int64 column) const {
    if constexpr (kInverts) {
      return identity(row, column);
    } else {
      return select(own_.pads(row), Number{}, incoming(b_(row, column)));
    }
  }

 private:
  View<const Number> b_;
  Assignment own_;
};

__forceinline__ Int64 all_columns(const Systems& systems) {
  return kIsOneBlock ? kColumns : systems.right_hand_sides;
}

/// The width of the block of right-hand sides that starts at `first_column`.
__forceinline__ int columns_from(const Systems& systems, Int64 first_column) {
  if constexpr (kIsOneBlock) return kColumns;
  return static_cast<int>(min(Int64{kColumns}, systems.right_hand_sides - first_column));
}

__forceinline__ void report(const Systems& systems, const Assignment& own, int info) {
  if (!own.is_real) return;
  if (systems.info.data != nullptr) *start_of<int>(systems, systems.info, own.system) = info;
  const bool failed = kFindsDeterminant ? info < 0 : info != 0;
  if (failed && systems.first_failure != nullptr) {
    atomicMax(systems.first_failure, failure_code(own.system, info));
  }
}

}  // namespace numkiln::linalg
