#pragma once

// Least squares of any shape: a team holds one system by columns, in shared memory as far as it
// fits and else in its own piece of scratch. In a small system a lane factors a column in its
// registers, so its sums need no shuffles and a warp takes several systems. Longer columns get more
// lanes each.

#include "linalg/cuda/held_columns.cuh"
#include "linalg/cuda/team_householder.cuh"

namespace numkiln::linalg {

inline constexpr int kTeams = constants::kTeams;

class System {
 public:
  __forceinline__ System(const Systems& systems, int index, const Workspace& work)
      : systems_(systems), own_(systems, index), work_(work) {}

  __forceinline__ void run() const {
    load_matrix();
    if constexpr (kRides) load_columns(0);
    if constexpr (!kFactors) move_notes<true>();
    await_loads();
    if constexpr (kRides) moderate_right_hand_sides(work_, columns_from(systems_, 0));
    if constexpr (kFactors) factor();
    const int info = own_.info_from(first_where<kGroupLanes>(
        work_.order(), [&](int k) { return fails(work_.column_of_r(k)[k]); }));
    if (member_index() == 0) report(systems_, own_, info);
    if constexpr (kWritesFactors) store_factors();
    if constexpr (kColumns > 0) solve_columns(info);
    await_team();
  }

 private:
  /// A system's own order leaves the rows of a tall matrix alone.
  __forceinline__ bool has_row(int row) const {
    return row < work_.rows() && !(work_.rows() == work_.order() && own_.pads(row));
  }

  /// Starts loading `count` columns from `first` on, to the columns from `place` on. The padding
  /// is zeros, since ones would count in the test of the rank.
  template <Layout Walk, class HasColumn>
  __forceinline__ void load(const Operand& operand, Int64 first, int count, int place,
                            HasColumn has_column) const {
    const View<const Number> given(systems_, operand, own_.system);
    start_loading<Number, kMembers, Walk, kInSharedMemory>(
        member_index(), work_.padded_rows(), count,
        [&](int row, int column) { return has_row(row) && has_column(column); },
        [&](int row, int column) { return &given(row, first + column); },
        [&](int row, int column) { return work_.column(place + column) + row; });
  }

  __forceinline__ void load_matrix() const {
    load<kMatrixLayout>(systems_.a, 0, work_.order(), 0,
                        [&](int column) { return !own_.pads(column); });
  }

  __forceinline__ void load_columns(Int64 first) const {
    load<kRhsLayout>(systems_.b, first, columns_from(systems_, first), work_.order(),
                     [](int) { return true; });
  }

  static __forceinline__ void await_loads() {
    await_copies();
    await_team();
  }

  template <bool Holds = kHoldsColumns>
  __forceinline__ void factor() const {
    const auto least_share = static_cast<Real>(systems_.least_share);
    if constexpr (Holds) {
      HeldColumns<(Holds ? kFixedRows : 1), kFixedOrder>(work_, least_share).factor();
    } else {
      factor_by_householder(work_, columns_from(systems_, 0), least_share);
    }
  }

  /// Only this kernel reads the pivots that it writes, so they are simply the sources.
  template <bool Loads>
  __forceinline__ void move_notes() const {
    const View<Number> weights(systems_, systems_.weights, own_.system);
    const View<int> sources(systems_, systems_.pivots, own_.system);
    const auto move = [](auto& own, auto& global) { Loads ? own = global : global = own; };
    for_each_index(work_.order() + 1, [&](int k) {
      move(work_.weights()[k], weights(k));
      if (k < work_.order()) move(work_.sources()[k], sources(k));
    });
  }

  __forceinline__ void store_factors() const {
    if (!own_.is_real) return;
    const View<Number> factors(systems_, systems_.factors, own_.system);
    transfer<kMembers, kFactorsLayout>(
        member_index(), work_.rows(), work_.order(),
        [&](int row, int column) { return work_.column(column)[row]; },
        [&](int row, int column, Number value) { factors(row, column) = value; });
    move_notes<false>();
  }

  /// Row k of the right-hand sides stays undivided, so that no member reads it in the step in which
  /// another writes it.
  __forceinline__ Number unknown(int k, int column) const {
    const Number value = work_.column(work_.order() + column)[k];
    return select(own_.pads(work_.sources()[k]), Number{},
                  Divisor<Number>(work_.column_of_r(k)[k]).divide(value));
  }

  /// With a lane for each row, the divisors are found side by side, and the rows stay in registers.
  __forceinline__ void substitute_by_lanes(int column) const {
    const int row = min(member_index(), work_.order() - 1);
    const Divisor<Number> diagonal(work_.column_of_r(row)[row]);
    const bool pads = own_.pads(work_.sources()[row]);
    Number* const y = work_.column(work_.order() + column);
    Number own = y[row];
#pragma unroll kUnrolledSteps
    for (int k = work_.order() - 1; k > 0; --k) {
      const Number known = from_lane<kGroupLanes>(select(pads, Number{}, diagonal.divide(own)), k);
      if (row < k) own = subtract_product(own, work_.column_of_r(k)[row], known);
    }
    __syncwarp();
    if (member_index() == row) y[row] = own;
    __syncwarp();
  }

  __forceinline__ void substitute(int columns) const {
#pragma unroll kUnrolledSteps
    for (int k = work_.order() - 1; k > 0; --k) {
      for (int column = 0; column < columns; ++column) {
        Number* const y = work_.column(work_.order() + column);
        const Number known = unknown(k, column);
        for_each_index(
            k, [&](int i) { y[i] = subtract_product(y[i], work_.column_of_r(k)[i], known); });
      }
      await_team();
    }
  }

  __forceinline__ void solve_columns(int info) const {
    const View<Number> x(systems_, systems_.x, own_.system);
#pragma unroll 1
    for (Int64 first = 0; first < all_columns(systems_); first += kColumns) {
      const int columns = columns_from(systems_, first);
      if (!kRides || first > 0) {
        await_team();
        load_columns(first);
        await_loads();
        moderate_right_hand_sides(work_, columns);
        reflect_right_hand_sides(work_, columns);
      }
      if constexpr (kHoldsColumns) {
        for (int column = 0; column < columns; ++column) substitute_by_lanes(column);
      } else {
        substitute(columns);
      }
      transfer<kMembers, kSolutionLayout, 1>(
          member_index(), own_.is_real ? work_.order() : 0, columns,
          [&](int k, int column) {
            return outgoing(
                restore_scale(unknown(k, column), work_.power(), work_.moderations()[column]),
                info);
          },
          [&](int k, int column, Number value) { x(work_.sources()[k], first + column) = value; });
    }
  }

  const Systems& systems_;
  Assignment own_;
  Workspace work_;
};

__forceinline__ Workspace workspace_of(const Systems& systems, int team) {
  extern __shared__ __align__(16) char shared_memory[];
  const TeamWorkspace layout = Workspace::layout_for(systems);
  if (kInSharedMemory) return {layout, shared_memory + team * layout.bytes()};
  char* const scratch = static_cast<char*>(systems.scratch);
  if (kRoomForEnd == 0) return {layout, scratch + (blockIdx.x * kTeams + team) * layout.bytes()};
  const Int64 spilled = layout.spilled_from(kRoomForEnd);
  return {layout, shared_memory, static_cast<int>(spilled),
          scratch + blockIdx.x * spilled * layout.column_bytes()};
}

}  // namespace numkiln::linalg

extern "C" __global__ void __launch_bounds__(constants::kTeams* constants::kMembers)
    team_per_system(const __grid_constant__ numkiln::linalg::Systems systems) {
  using namespace numkiln::linalg;
  const int team = kTeams == 1 ? 0 : threadIdx.x / kMembers;
  const Workspace work = workspace_of(systems, team);
#pragma unroll 1
  for (int first = blockIdx.x * kTeams; first < systems.count; first += gridDim.x * kTeams) {
    System(systems, first + team, work).run();
  }
}
