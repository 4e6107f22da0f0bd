// Working memory. A group is as many systems as a vector has lanes.

#if defined(NUMKILN_LINALG_CPU_LANES_WORKSPACE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_LANES_WORKSPACE_INL
#undef NUMKILN_LINALG_CPU_LANES_WORKSPACE_INL
#else
#define NUMKILN_LINALG_CPU_LANES_WORKSPACE_INL
#endif

#include <algorithm>
#include <memory>

#include "core/arithmetic.hpp"
#include "core/host_memory.hpp"
#include "linalg/cpu/division-inl.hpp"
#include "linalg/problem.hpp"
#include "runtime/cpu/prefetcher.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// A panel and the columns that it updates stay in the first-level cache up to order 32.
inline constexpr int kPanelWidth = 4;

/// A view of one group. Kernels take it by value: a vector store may alias anything in memory, and
/// would make the compiler read every member again.
template <class N>
struct Group {
  using Real = typename N::Real;
  using Index = typename N::Index;

  /// The matrix is column-major, and a block of right-hand sides follows as further columns.
  [[nodiscard]] HWY_INLINE Real* at(std::int64_t row, std::int64_t column) const {
    return matrix + column * column_step + row * N::kSize;
  }
  /// Of the number on the diagonal.
  [[nodiscard]] HWY_INLINE Real* divisor(std::int64_t k) const {
    return notes + (k + 1) * kNoteSize - Divisor<N>::kSize;
  }
  /// The row, from 0, that each lane exchanges with row `k`.
  [[nodiscard]] HWY_INLINE Index* pivots(std::int64_t k) const {
    return reinterpret_cast<Index*>(notes + k * kNoteSize);
  }
  /// The different rows among those pivots, and how many they are.
  [[nodiscard]] HWY_INLINE Index* partners(std::int64_t k) const { return pivots(k) + N::kLanes; }
  [[nodiscard]] HWY_INLINE Index& partner_count(std::int64_t k) const {
    return pivots(k)[2 * N::kLanes];
  }
  /// For QR, in the place of the partners: that of reflector `k`. After the last come the scales of
  /// the matrix and of each right-hand side.
  [[nodiscard]] HWY_INLINE Real* weight(std::int64_t k) const {
    return notes + k * kNoteSize + N::kLanes;
  }
  /// For QR, in the place of the divisor until its step.
  [[nodiscard]] HWY_INLINE Real* squared_norm(std::int64_t column) const { return divisor(column); }
  [[nodiscard]] HWY_INLINE Index* info() const { return pivots(0) - N::kLanes; }
  /// Only if the systems have orders of their own.
  [[nodiscard]] HWY_INLINE Index* orders() const { return pivots(0) - 2 * N::kLanes; }
  [[nodiscard]] HWY_INLINE int steps() const { return std::min(rows, order); }

  /// The reals that are kept for each step.
  static constexpr std::int64_t kNoteSize = 3 * N::kLanes + Divisor<N>::kSize;

  Real* matrix;
  Real* notes;
  std::int64_t column_step;
  int rows;
  int order;
};

/// The groups that are worked on together. A step of a small system is one chain of dependent
/// instructions, so each step runs on several groups in turn, and the processor overlaps them.
template <class N>
class Workspace {
 public:
  Workspace(const Problem& problem, int rhs_columns, int systems)
      : factors_(problem.task.factors),
        mostly_stores_(problem.task.method == Method::kCholesky && problem.task.writes_factors &&
                       problem.systems.order <= 16) {
    const int rows = problem.systems.rows;
    const int order = problem.systems.order;
    using Real = typename N::Real;
    // Odd, so that columns fall into different sets of the cache.
    const std::int64_t column_step = (rows | 1) * N::kSize;
    // The last panel of a tall matrix may reach past it.
    const std::int64_t columns = std::max<std::int64_t>(
        order + rhs_columns, rows > order ? round_up(order, kPanelWidth) : 0);
    const std::int64_t matrix_size = column_step * columns + 2 * N::kLanes;
    const int notes = order + (problem.task.method == Method::kQr ? 1 + rhs_columns : 0);
    group_size_ = matrix_size + notes * Group<N>::kNoteSize;
    const std::int64_t group_bytes = group_size_ * std::int64_t{sizeof(Real)};
    capacity_ = static_cast<int>(std::clamp<std::int64_t>(
        (mostly_stores_ ? kBytes / 2 : kBytes) / group_bytes, 1, ceil_div(systems, N::kLanes)));
    memory_ = allocate_host(capacity_ * group_bytes);
    auto* const start = static_cast<Real*>(memory_->address());
    first_ = {start, start + matrix_size, column_step, rows, order};
  }

  [[nodiscard]] HWY_INLINE Group<N> operator[](int group) const {
    return {first_.matrix + group * group_size_, first_.notes + group * group_size_,
            first_.column_step, first_.rows, first_.order};
  }

  /// Takes up as many of the systems from `first` up to `end` as fit.
  void take(int first, int end) {
    first_system_ = first;
    systems_ = std::min(end - first, capacity_ * N::kLanes);
  }

  [[nodiscard]] bool factors() const { return factors_; }
  /// A small Cholesky factor takes as long to store as to find. Its lines then need room in the
  /// first-level cache, an earlier request, and one store each.
  [[nodiscard]] bool mostly_stores() const { return mostly_stores_; }
  [[nodiscard]] int rows() const { return first_.rows; }
  [[nodiscard]] int steps() const { return first_.steps(); }
  [[nodiscard]] int order() const { return first_.order; }
  /// The reals from one group to the next.
  [[nodiscard]] std::int64_t group_size() const { return group_size_; }
  [[nodiscard]] int first_system() const { return first_system_; }
  [[nodiscard]] int systems() const { return systems_; }
  [[nodiscard]] int groups() const { return (systems_ + N::kLanes - 1) / N::kLanes; }

  /// Lanes past the end repeat the last system, so that every lane may be loaded and stored.
  [[nodiscard]] int system_of(int group, int lane) const {
    return first_system_ + std::min(group * N::kLanes + lane, systems_ - 1);
  }

  /// Once for each step on a group, which has about a line of b and one of x to itself.
  HWY_INLINE void tick_columns() {
    rhs_prefetcher.tick<N::kParts>();
    result_prefetcher.tick<N::kParts>();
    pivot_prefetcher.tick();
  }

  /// For the matrices. Kernels work on a copy, for the reason given at Group, and put it back.
  cpu::Prefetcher prefetcher;
  cpu::Prefetcher rhs_prefetcher;
  cpu::Prefetcher result_prefetcher;
  cpu::Prefetcher pivot_prefetcher;

 private:
  /// What is touched of it stays in the first-level cache, beside the systems that stream through.
  static constexpr std::int64_t kBytes = (HWY_TARGET == HWY_AVX3 ? 32 : 20) * kKiB;

  bool factors_;
  bool mostly_stores_;
  std::shared_ptr<detail::Buffer> memory_;
  Group<N> first_{};
  std::int64_t group_size_ = 0;
  int capacity_ = 0;
  int first_system_ = 0;
  int systems_ = 0;
};

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
