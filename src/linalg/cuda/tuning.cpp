// The tables follow bench/tune_solve on Hopper. A thread for each system wins for as long as the
// system fits in registers; after that, the fewest lanes that leave room for a dozen warps.

#include "linalg/cuda/tuning.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "core/arithmetic.hpp"
#include "core/dtypes.hpp"
#include "linalg/cuda/workspaces.hpp"

namespace numkiln::linalg {
namespace {

struct Range {
  int last_order;
  WarpTuning tuning;
};

constexpr WarpTuning by_thread(int tiles_per_warp) {
  return {.lanes = 1, .warps_per_block = 4, .tiles_per_warp = tiles_per_warp};
}

constexpr WarpTuning by_lanes(int lanes, int resident_warps, int most_whole_rows) {
  return {.lanes = lanes, .resident_warps = resident_warps, .most_whole_rows = most_whole_rows};
}

// clang-format off
constexpr Range kFloat32[] = {
    {1, by_thread(2)},
    {14, by_thread(1)},
    {16, by_lanes(8, 28, 16)},
    {24, by_lanes(8, 20, 16)},
    {32, by_lanes(8, 12, 16)},
    {48, by_lanes(16, 12, 16)},
    {56, by_lanes(16, 8, 16)},
    {72, by_lanes(32, 12, 16)}};

constexpr Range kFloat64[] = {
    {1, by_thread(2)},
    {10, by_thread(1)},
    {12, by_lanes(4, 16, 8)},
    {16, by_lanes(8, 20, 16)},
    {22, by_lanes(8, 12, 16)},
    {24, by_lanes(8, 10, 8)},
    {40, by_lanes(16, 12, 16)},
    {66, by_lanes(32, 12, 16)}};

constexpr Range kComplex64[] = {
    {1, by_thread(2)},
    {10, by_thread(1)},
    {12, by_lanes(4, 16, 8)},
    {14, by_lanes(8, 20, 16)},
    {16, by_lanes(8, 20, 8)},
    {22, by_lanes(8, 12, 16)},
    {24, by_lanes(8, 10, 8)},
    {40, by_lanes(16, 12, 16)},
    {64, by_lanes(32, 12, 16)}};

constexpr Range kComplex128[] = {
    {7, by_thread(1)},
    {8, by_lanes(4, 16, 8)},
    {12, by_lanes(8, 16, 16)},
    {16, by_lanes(8, 12, 8)},
    {24, by_lanes(16, 12, 16)},
    {44, by_lanes(32, 12, 16)}};
// clang-format on

std::span<const Range> ranges_for(DType dtype) {
  switch (dtype) {
    case DType::kFloat32: return kFloat32;
    case DType::kFloat64: return kFloat64;
    case DType::kComplex64: return kComplex64;
    default: return kComplex128;
  }
}

int power_of_two_for(std::int64_t need, int most) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min<std::int64_t>(need, most))));
}

/// The registers that a number takes.
int words_of(DType dtype) { return static_cast<int>(size_of(dtype) / 4); }

/// Whether a lane of lane_per_row would solve for whole columns.
bool has_many_columns(const Problem& problem) {
  return problem.task.inverts || problem.systems.right_hand_sides > kMostTileColumns;
}

/// Beyond it, the unrolled code would outgrow the instruction cache or the registers.
int last_order_in_warps(const Problem& problem) {
  if (has_many_columns(problem)) return is_complex(problem.dtype) ? 26 : 32;
  if (!problem.task.factors) return ranges_for(problem.dtype).back().last_order;
  if (problem.task.method == Method::kCholesky) return problem.dtype == DType::kFloat32 ? 64 : 32;
  if (problem.dtype == DType::kComplex64) return 48;
  return ranges_for(problem.dtype).back().last_order;
}

constexpr int kMostWarps = 16;

/// On a multiprocessor, which keeps 1 KiB of each block for itself.
int blocks_that_fit(std::int64_t shared_bytes) {
  constexpr std::int64_t kHopperSharedBytes = 227 * kKiB;
  return static_cast<int>(
      std::min<std::int64_t>(kHopperSharedBytes / (shared_bytes + kKiB), kMostWarps));
}

int panel_slots_of(DType dtype) { return dtype == DType::kComplex128 ? 2 : 4; }

/// As many blocks as the registers and the slabs allow, but few rows beyond a thread's first.
BlockTuning slab_tuning(const Problem& problem, int size) {
  const int slab = problem.dtype == DType::kFloat32 ? 32 : 16;
  const SlabWorkspace layout{round_up(problem.systems.rows, slab), slab, size_of(problem.dtype)};
  const int fitting = std::max(blocks_that_fit(layout.bytes() + 2 * kKiB), 1);
  const int warps = power_of_two_for(
      std::max(ceil_div(kMostWarps, fitting), ceil_div(size, 2 * device::kWarpSize)), kMostWarps);
  return {.warps = warps,
          .resident_blocks = kMostWarps / warps,
          .panel_slots = panel_slots_of(problem.dtype),
          .most_columns = 256,
          .prefers_shared_memory = false,
          .slab = slab};
}

/// While the matrices are in shared memory, the few that fit divide a multiprocessor's warps.
BlockTuning block_tuning(const Problem& problem, int size) {
  const auto& [dtype, task, systems] = problem;
  const BlockWorkspace layout{systems.rows, systems.order, task.inverts ? device::kWarpSize : 1,
                              size_of(dtype), 8};
  const int fitting = blocks_that_fit(layout.bytes());
  const bool is_narrow = dtype == DType::kComplex128;
  // With one matrix on a multiprocessor, nothing hides its wait for each pivot.
  const bool slabs_gain_early =
      component_size(dtype) == 8 ||
      (is_complex(dtype) && (task.inverts || task.method == Method::kCholesky));
  if (fitting <= (task.factors && slabs_gain_early ? 1 : 0)) return slab_tuning(problem, size);
  // Substituting has few registers, and gains from more warps.
  const int wanted = (task.factors ? kMostWarps : 2 * kMostWarps) / fitting;
  const int warps =
      std::clamp(static_cast<int>(std::bit_floor(static_cast<unsigned>(wanted))), 1, 8);
  const bool is_wide =
      task.method == Method::kCholesky && !is_narrow && size > 96 && size % 16 == 0;
  return {warps, is_wide ? 16 : 8, std::min(fitting, kMostWarps / warps), panel_slots_of(dtype)};
}

Tuning least_squares_tuning(const Problem& problem) {
  constexpr int kMostWordsOfThread = 180;
  constexpr int kMostWordsOfColumn = 128;
  constexpr int kBytesPerLane = 128;
  constexpr int kMostMembers = 512;
  const auto& [dtype, task, systems] = problem;
  const int order = systems.order;
  const std::int64_t column_words = std::int64_t{systems.rows} * words_of(dtype);
  if (task.factors && order > 0 && column_words <= kMostWordsOfColumn) {
    const bool is_plain = !task.writes_factors && systems.right_hand_sides == 1;
    if (is_plain && column_words * (order + 1) <= kMostWordsOfThread) return by_thread(1);
    // Few lanes with long columns would leave shared memory room for too few warps.
    const int members = power_of_two_for(order, device::kWarpSize);
    if (order <= members && 4 * column_words <= kBytesPerLane * members) {
      return TeamTuning{members, 1, true};
    }
  }
  if (const std::int64_t lanes = ceil_div(4 * column_words, 2 * kBytesPerLane);
      order > 16 && lanes <= device::kWarpSize) {
    // The matrices that fit a multiprocessor divide the threads that have registers for such
    // shares.
    constexpr int kHoldingThreads = 256;
    const TeamWorkspace layout{systems.rows, order, 1, size_of(dtype)};
    const std::int64_t share =
        ceil_div(kHoldingThreads, std::max(blocks_that_fit(layout.bytes()), 1));
    return TeamTuning{
        .members = std::max(power_of_two_for(share, kHoldingThreads), device::kWarpSize),
        .crew_lanes = power_of_two_for(lanes, device::kWarpSize),
        .holds_shares = true};
  }
  const int lanes = power_of_two_for(ceil_div(4 * column_words, kBytesPerLane), device::kWarpSize);
  return TeamTuning{lanes * power_of_two_for(order, kMostMembers / lanes), lanes};
}

}  // namespace

Tuning tuning_for(const Problem& problem) {
  const auto& [dtype, task, systems] = problem;
  if (task.method == Method::kQr) return least_squares_tuning(problem);
  const int size = std::max(systems.rows, systems.order);
  if (std::min(systems.rows, systems.order) == 0 || size > last_order_in_warps(problem)) {
    return block_tuning(problem, size);
  }
  WarpTuning tuning =
      std::ranges::lower_bound(ranges_for(dtype), size, {}, &Range::last_order)->tuning;
  // The caps are for LU with little else; other work needs more registers.
  if (task.method != Method::kLu || !task.factors || systems.right_hand_sides > 1) {
    tuning.resident_warps = 0;
  }
  // Every column of an inverse gets a lane.
  if (task.inverts && tuning.lanes == 4 && size == 8) tuning.lanes = 8;
  // Where memory is the limit already, asking twice costs 5%.
  const bool eliminates = task.method == Method::kLu && task.factors && !task.inverts;
  tuning.prefetches = (eliminates && size > 16 && size <= 24) ||
                      (task.finds_determinant && size >= 8 && size <= 10);
  return tuning;
}

}  // namespace numkiln::linalg
