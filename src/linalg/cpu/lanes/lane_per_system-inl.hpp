// Takes a range of systems through load, factor, substitute and store, a few groups at a time. With
// a system in each SIMD lane, the arithmetic is that of one scalar solve and wastes no lane,
// whatever the order; the price is a transposition on the way in and out.

#if defined(NUMKILN_LINALG_CPU_LANES_LANE_PER_SYSTEM_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_LANES_LANE_PER_SYSTEM_INL
#undef NUMKILN_LINALG_CPU_LANES_LANE_PER_SYSTEM_INL
#else
#define NUMKILN_LINALG_CPU_LANES_LANE_PER_SYSTEM_INL
#endif

#include <algorithm>

#include "core/interrupt.hpp"
#include "linalg/cpu/lanes/cholesky-inl.hpp"
#include "linalg/cpu/lanes/factor-inl.hpp"
#include "linalg/cpu/lanes/fill-inl.hpp"
#include "linalg/cpu/lanes/householder-inl.hpp"
#include "linalg/cpu/lanes/notes-inl.hpp"
#include "linalg/cpu/lanes/substitute-inl.hpp"
#include "linalg/cpu/lanes/transfer-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

template <class N>
class LanePerSystem {
 public:
  LanePerSystem(const Problem& problem, int begin, int end)
      : problem_(problem),
        task_(problem.task),
        systems_(problem.systems),
        begin_(begin),
        end_(end),
        block_(static_cast<int>(std::min<Int64>(systems_.right_hand_sides, kRhsBlock))),
        work_(problem, block_, end - begin),
        matrix_in_(systems_, systems_.a, systems_.rows, systems_.order, work_, 0),
        factors_out_(systems_, systems_.factors, systems_.rows,
                     task_.writes_factors ? systems_.order : 0, work_, 0),
        rhs_in_(block_transfers(systems_.b, task_.inverts ? 0 : systems_.rows)),
        solution_out_(block_transfers(systems_.x, systems_.order)) {}

  void run() {
    // Given factors that all systems share stay where they are.
    const bool loads_once = !task_.factors && systems_.batch_rank == 1 && !has_orders() &&
                            systems_.a.batch_strides[0] == 0 &&
                            systems_.pivots.batch_strides[0] == 0;
    for (int first = begin_; first < end_; first += work_.systems()) {
      check_interrupt();
      work_.take(first, end_);
      const int next = first + work_.systems();
      aim(work_.prefetcher, systems_.a, systems_.order, next);
      aim(work_.rhs_prefetcher, systems_.b, block_, next);
      aim(work_.result_prefetcher, systems_.x, block_, next);
      aim<std::int32_t>(work_.pivot_prefetcher, systems_.pivots, 1, next);
      aim(factors_prefetcher_, systems_.factors, systems_.order,
          work_.mostly_stores() ? next : first);
      if (has_orders()) load_orders(work_, systems_);
      if (first == begin_ || !loads_once) load_and_factor();
      const bool all_regular = report_all(work_, problem_);
      solve_columns(all_regular);
      if (task_.finds_determinant) store_determinants(work_, systems_);
      if (task_.writes_factors) store_factors();
    }
  }

 private:
  /// For whole blocks of right-hand sides, and for a shorter last one.
  using BlockTransfers = std::array<Transfer<N>, 2>;

  static constexpr int kRhsBlock = 16;

  [[nodiscard]] BlockTransfers block_transfers(const Operand& operand, int rows) const {
    const int rest = block_ > 0 ? static_cast<int>(systems_.right_hand_sides % block_) : 0;
    return {{{systems_, operand, rows, block_, work_, systems_.order},
             {systems_, operand, rows, rest, work_, systems_.order}}};
  }

  [[nodiscard]] bool has_orders() const { return systems_.orders.data != nullptr; }
  /// Whether the first block of right-hand sides goes through the elimination with the matrix.
  [[nodiscard]] bool rides() const { return task_.method == Method::kLu && task_.factors; }

  /// At the systems from `next` on if they lie close, else at memory that is in the cache anyway.
  template <class T = typename N::Plain>
  void aim(cpu::Prefetcher& prefetcher, const Operand& operand, Int64 columns, int next) const {
    const Int64 stride = operand.batch_strides[systems_.batch_rank - 1];
    if (next == end_ || operand.data == nullptr || operand.is_pointer_array || stride <= 0 ||
        stride > 2 * columns * systems_.rows) {
      return prefetcher.aim(work_[0].matrix, 0);
    }
    prefetcher.aim(locate<T>(systems_, operand, next), work_.systems() * stride * Int64{sizeof(T)});
  }

  void load_and_factor() {
    matrix_in_.load(work_);
    if (has_orders()) pad_matrices(work_, task_.method);
    // The arithmetic then asks for the factors' memory, and the transfers for the next matrices.
    const bool has_two_streams = task_.writes_factors && systems_.factors.data != systems_.a.data;
    if (has_two_streams) std::swap(work_.prefetcher, factors_prefetcher_);
    factor();
    if (has_two_streams) std::swap(work_.prefetcher, factors_prefetcher_);
  }

  void factor() {
    if (rides() && work_.steps() > 0) {
      if (block_ > 0) load_columns(0, block_);
      return eliminate(work_, true, block_);
    }
    if (task_.factors && task_.method == Method::kCholesky) factor_by_cholesky(work_);
    if (task_.factors && task_.method == Method::kQr) {
      factor_by_householder(work_, systems_.least_share);
    }
    read_diagonals(work_, task_, block_ > 0);
    if (!task_.factors && task_.method != Method::kCholesky) load_pivots(work_, systems_);
    if (!task_.factors && task_.method == Method::kQr) move_weights<true>(work_, systems_);
  }

  void load_columns(Int64 first, int count) {
    if (task_.inverts) return fill_with_identity(work_, static_cast<int>(first), count);
    rhs_in_[count == block_ ? 0 : 1].load(work_, first);
    if (has_orders() && work_.rows() == work_.order()) pad_right_hand_sides(work_, count);
  }

  /// A^H x = b is A^T conj(x) = conj(b).
  void solve_columns(bool all_regular) {
    const bool conjugates = task_.trans == Transpose::kConjugateTranspose;
    for (Int64 first = 0; work_.order() > 0 && first < systems_.right_hand_sides; first += block_) {
      const auto count =
          static_cast<int>(std::min<Int64>(systems_.right_hand_sides - first, block_));
      if (first > 0 || !rides()) load_columns(first, count);
      if (first > 0 && rides()) eliminate(work_, false, count);
      if (conjugates) conjugate(work_, count);
      substitute_columns(count);
      if (conjugates) conjugate(work_, count);
      if (!all_regular) blank_failed_solutions(work_, count);
      solution_out_[count == block_ ? 0 : 1].store(work_, first);
    }
  }

  void substitute_columns(int count) {
    switch (task_.method) {
      case Method::kLu:
        if (rides()) return substitute<false, false>(work_, count);
        return solve_with_given_lu(work_, count, task_.trans != Transpose::kNone);
      case Method::kCholesky:
        substitute<true, false>(work_, count);
        return substitute<false, false, true>(work_, count);
      case Method::kQr:
        reflect_right_hand_sides(work_, count);
        // Beyond its own order, a tall system has left its residual.
        if (has_orders()) pad_right_hand_sides(work_, count);
        substitute<false, false>(work_, count);
        restore_scale(work_, count);
        return permute(work_, count, true);
    }
  }

  void store_factors() {
    if (task_.method == Method::kLu) complete_lower(work_);
    if (task_.method == Method::kCholesky && !task_.keeps_upper) clear_upper_triangles(work_);
    factors_out_.store(work_);
    if (task_.method != Method::kCholesky) store_pivots(work_, systems_);
    if (task_.method == Method::kQr) move_weights<false>(work_, systems_);
  }

  const Problem& problem_;
  const Task& task_;
  const Systems& systems_;
  int begin_;
  int end_;
  int block_;
  Workspace<N> work_;
  Transfer<N> matrix_in_;
  Transfer<N> factors_out_;
  BlockTransfers rhs_in_;
  BlockTransfers solution_out_;
  cpu::Prefetcher factors_prefetcher_;
};

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
