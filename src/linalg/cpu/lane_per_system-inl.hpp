// Takes a range of systems through load, factor, substitute and store, a group at a time. With a
// system in each SIMD lane, the arithmetic is that of one scalar solve and wastes no lane, whatever
// the order; the price is a transposition on the way in and out.

#if defined(NUMKILN_LINALG_CPU_LANE_PER_SYSTEM_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_LANE_PER_SYSTEM_INL
#undef NUMKILN_LINALG_CPU_LANE_PER_SYSTEM_INL
#else
#define NUMKILN_LINALG_CPU_LANE_PER_SYSTEM_INL
#endif

#include <algorithm>
#include <atomic>
#include <utility>

#include "linalg/cpu/substitute-inl.hpp"
#include "linalg/cpu/transfer-inl.hpp"
#include "linalg/problem.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// The arithmetic for one order.
template <class N>
struct Steps {
  void (*factor)(Group<N>&);
  void (*solve)(Group<N>&, int);
  bool leaves_lower_incomplete;
};

template <class N, int Order>
Steps<N> steps_for(int order) {
  if constexpr (Order > 0) {
    if (order != Order) return steps_for<N, Order - 1>(order);
  }
  return {factor<N, Order>, solve_after_factor<N, Order>, Order == 0};
}

template <class N, bool WritesFactors>
class LanePerSystem {
 public:
  LanePerSystem(const Problem& problem, const Steps<N>& steps)
      : task_(problem.task),
        systems_(problem.systems),
        steps_(steps),
        block_(static_cast<int>(std::min<Int64>(systems_.right_hand_sides, kRhsBlock))),
        group_(systems_.order, block_),
        matrix_in_(transfer(systems_.a, systems_.order)),
        factors_out_(transfer(systems_.factors, WritesFactors ? systems_.order : 0)),
        rhs_in_{transfer(systems_.b, block_), transfer(systems_.b, last_block())},
        solution_out_{transfer(systems_.x, block_), transfer(systems_.x, last_block())} {}

  void run(int begin, int end) {
    for (first_ = begin; first_ < end; first_ += N::kLanes) {
      live_ = std::min(end - first_, N::kLanes);
      load_matrices();
      if (task_.factors) {
        steps_.factor(group_);
      } else {
        load_pivots();
        adopt_factors(group_);
      }
      const typename N::IndexTag tag;
      const bool all_regular = hn::AllTrue(tag, hn::Eq(hn::Load(tag, group_.info), hn::Zero(tag)));
      if (block_ > 0) solve_columns(all_regular);
      if constexpr (WritesFactors) store_factors();
      report(all_regular);
    }
  }

 private:
  using Real = typename N::Real;
  using Places = typename Transfer<N>::Places;
  /// Only its size matters: it steps pointers by whole numbers.
  using Number = std::array<Real, N::kParts>;

  /// Right-hand sides loaded together.
  static constexpr int kRhsBlock = 16;
  /// How far the prefetcher may run ahead, at least: the latency of memory times its bandwidth.
  static constexpr std::uintptr_t kLookAheadBytes = 4096;

  [[nodiscard]] int last_block() const {
    return block_ > 0 ? static_cast<int>(systems_.right_hand_sides % block_) : 0;
  }

  [[nodiscard]] Transfer<N> transfer(const Operand& operand, int columns) const {
    return {operand, systems_.order, columns, group_.pitch};
  }

  /// Lanes past the end repeat the last system, so every lane may be loaded and stored.
  template <class T, class Part = T>
  [[nodiscard]] HWY_INLINE std::array<Part*, N::kLanes> find(const Operand& operand) const {
    std::array<Part*, N::kLanes> places;
    if (systems_.batch_rank == 1 && !operand.is_pointer_array && live_ == N::kLanes) {
      const Int64 stride = operand.batch_strides[0];
      T* place = static_cast<T*>(operand.data) + first_ * stride;
      for (int lane = 0; lane < N::kLanes; ++lane)
        places[lane] = reinterpret_cast<Part*>(place + lane * stride);
    } else {
      for (int lane = 0; lane < N::kLanes; ++lane) {
        places[lane] = reinterpret_cast<Part*>(
            locate<T>(systems_, operand, first_ + std::min(lane, live_ - 1)));
      }
    }
    return places;
  }

  /// Lets a prefetcher go on past this group, if the systems follow each other closely.
  HWY_INLINE void look_ahead(Prefetcher& prefetcher, const Operand& operand, const Real* place,
                             Int64 columns) const {
    const Int64 stride = operand.batch_strides[systems_.batch_rank - 1];
    if (operand.is_pointer_array || stride <= 0 || stride > 2 * columns * systems_.order) return;
    const std::uintptr_t bytes = static_cast<std::uintptr_t>(stride) * sizeof(Number) * N::kLanes;
    const std::uintptr_t next = reinterpret_cast<std::uintptr_t>(place) + bytes;
    prefetcher.allow(next, next + std::max(bytes, kLookAheadBytes));
  }

  HWY_INLINE void load_matrices() {
    const Places places = find<Number, Real>(systems_.a);
    look_ahead(group_.prefetcher, systems_.a, places[0], systems_.order);
    matrix_in_.load(places, group_.matrix, group_.prefetcher);
  }

  void load_pivots() {
    const auto places = find<const std::int32_t>(systems_.pivots);
    for (Int64 k = 0; k < systems_.order; ++k) {
      for (int lane = 0; lane < N::kLanes; ++lane) {
        group_.pivots[k * N::kLanes + lane] = places[lane][k * systems_.pivots.row_stride];
      }
    }
  }

  HWY_INLINE void solve_columns(bool all_regular) {
    Places b = find<Number, Real>(systems_.b);
    Places x = find<Number, Real>(systems_.x);
    look_ahead(rhs_prefetcher_, systems_.b, b[0], block_);
    rhs_prefetcher_.request(Int64{systems_.order} * block_ * N::kParts);
    for (Int64 left = systems_.right_hand_sides;; left -= block_) {
      const auto count = static_cast<int>(std::min<Int64>(left, block_));
      const std::size_t which = count == block_ ? 0 : 1;
      rhs_in_[which].load(b, group_.rhs, group_.prefetcher);
      if (task_.factors) {
        steps_.solve(group_, count);
      } else {
        solve_with_given_factors(group_, count, task_.trans);
      }
      if (!all_regular) blank_failed_solutions(count);
      solution_out_[which].store(x, group_.rhs);
      if (left <= block_) return;
      for (Real*& place : b) place += block_ * systems_.b.column_stride * N::kParts;
      for (Real*& place : x) place += block_ * systems_.x.column_stride * N::kParts;
    }
  }

  HWY_NOINLINE void blank_failed_solutions(int count) {
    for (int lane = 0; lane < N::kLanes; ++lane) {
      for (Int64 vector = 0; group_.info[lane] != 0 && vector < count * group_.pitch * N::kParts;
           ++vector) {
        group_.rhs[vector * N::kLanes + lane] = std::numeric_limits<Real>::quiet_NaN();
      }
    }
  }

  void store_factors() {
    if (steps_.leaves_lower_incomplete) complete_lower(group_);
    factors_out_.store(find<Number, Real>(systems_.factors), group_.matrix);
    const auto places = find<std::int32_t>(systems_.pivots);
    for (int lane = 0; lane < live_; ++lane) {
      for (Int64 k = 0; k < systems_.order; ++k) {
        places[lane][k * systems_.pivots.row_stride] =
            static_cast<std::int32_t>(group_.pivots[k * N::kLanes + lane]) + 1;
      }
    }
  }

  HWY_INLINE void report(bool all_regular) const {
    if (systems_.info.data != nullptr) {
      const auto places = find<std::int32_t>(systems_.info);
      for (int lane = 0; lane < N::kLanes; ++lane)
        *places[lane] = static_cast<std::int32_t>(group_.info[lane]);
    }
    if (all_regular || systems_.first_failure == nullptr) return;
    const auto* const failed =
        std::find_if(group_.info, group_.info + live_, [](auto info) { return info != 0; });
    const UInt64 code =
        failure_code(first_ + static_cast<int>(failed - group_.info), static_cast<int>(*failed));
    const std::atomic_ref<UInt64> earliest(*systems_.first_failure);
    for (UInt64 seen = earliest; seen < code && !earliest.compare_exchange_weak(seen, code);) {
    }
  }

  const Task& task_;
  const Systems& systems_;
  Steps<N> steps_;
  int block_;
  Group<N> group_;
  Transfer<N> matrix_in_;
  Transfer<N> factors_out_;
  /// For whole blocks, and for a shorter last one.
  std::array<Transfer<N>, 2> rhs_in_;
  std::array<Transfer<N>, 2> solution_out_;
  Prefetcher rhs_prefetcher_;
  int first_ = 0;
  int live_ = 0;
};

/// `LargestUnrolled` is kLargestUnrolledOrder, or 0 where small orders are not expected.
template <class N, int LargestUnrolled>
void solve_by_lanes(const Problem& problem, int begin, int end) {
  const Steps<N> steps = steps_for<N, LargestUnrolled>(problem.systems.order);
  if (problem.task.writes_factors) {
    LanePerSystem<N, true>(problem, steps).run(begin, end);
  } else {
    LanePerSystem<N, false>(problem, steps).run(begin, end);
  }
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
