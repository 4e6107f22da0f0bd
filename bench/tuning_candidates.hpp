#pragma once

// The tunings that are worth timing on Hopper.

#include <algorithm>
#include <bit>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "linalg/cuda/tuning.hpp"

namespace numkiln::linalg {

/// Of a multiprocessor.
inline constexpr int kSharedBytes = 228 * 1024;

inline void add_thread_tunings(std::vector<Tuning>& found, int system_words) {
  if (system_words <= 16) {
    for (const int tiles : {1, 2, 4}) found.emplace_back(WarpTuning{1, 4, 0, tiles});
  } else if (system_words <= 230) {
    found.emplace_back(WarpTuning{1, 4});
    found.emplace_back(WarpTuning{1, 1, system_words <= 150 ? 12 : 0});
  }
}

inline void add_lane_tunings(std::vector<Tuning>& found, int order, int words) {
  const int system_words = order * (order + 1) * words;
  for (int lanes = 4; system_words > 100 && lanes <= 32 && lanes < 2 * order; lanes *= 2) {
    const int warps_that_fit = kSharedBytes / (32 / lanes * 4 * (system_words + 4 * order) + 1024);
    if (order > 4 * lanes || warps_that_fit < (lanes == 32 ? 5 : 8)) continue;
    const int warps = std::min(warps_that_fit, words == 4 ? 16 : 20);
    found.emplace_back(WarpTuning{lanes, 1, warps, 1, 16});
    if (order > 8 && order <= 32) found.emplace_back(WarpTuning{lanes, 1, warps, 1, 8});
  }
}

inline void add_block_tunings(std::vector<Tuning>& found, int order, int words) {
  const int padded = static_cast<int>(round_up(order, 8));
  const int blocks_that_fit = kSharedBytes / (padded * (padded * words + 12) * 4 + 1536);
  const int slots = words == 4 ? 2 : 4;
  for (int warps = 1; blocks_that_fit > 0 && warps <= 16; warps *= 2) {
    const int resident = std::min(blocks_that_fit, (words == 1 ? 24 : 16) / warps);
    if (warps * resident < 5 || (warps > 1 && 2 * resident <= blocks_that_fit)) continue;
    found.emplace_back(BlockTuning{warps, 8, resident, slots});
    if (order > 32 * slots / 2 && warps >= 4 && warps <= 8) {
      found.emplace_back(BlockTuning{warps, words == 4 ? 8 : 16, resident, slots / 2});
    }
  }
  for (int warps = 2; blocks_that_fit <= 2 && warps <= std::max(order / 24, 4); warps *= 2) {
    for (int slab = 16; slab * words <= 64 && slab <= 32; slab *= 2) {
      found.emplace_back(BlockTuning{warps, 8, 16 / warps, slots, 256, false, slab});
    }
  }
}

inline void add_team_tunings(std::vector<Tuning>& found, int order, int column_words) {
  const auto power_for = [](int size) { return static_cast<int>(std::bit_ceil<unsigned>(size)); };
  if (order <= 32 && column_words <= 128) {
    found.emplace_back(TeamTuning{power_for(order), 1, true});
    return;
  }
  const int usual_lanes = std::min(power_for((column_words + 31) / 32), 32);
  for (const int lanes : {usual_lanes / 2, usual_lanes, 2 * usual_lanes}) {
    for (const int fewer : {1, 2, 4, 8}) {
      const int members = std::min(power_for(order) * lanes, 512) / fewer;
      if (lanes < 1 || lanes > 32 || members < lanes) continue;
      if (members >= 32) found.emplace_back(TeamTuning{members, lanes, false, true});
      if (fewer == 1) found.emplace_back(TeamTuning{members, lanes});
    }
  }
}

/// Beyond this order, the registers or the instruction cache are too small.
inline int most_for_lanes(const Problem& problem, int words) {
  const Task& task = problem.task;
  if (task.inverts) return is_complex(problem.dtype) ? 28 : 40;
  return task.method == Method::kCholesky && task.factors ? 32 + 32 / words : 96;
}

inline std::vector<Tuning> candidates_for(const Problem& problem) {
  const auto& [dtype, task, systems] = problem;
  const int order = systems.order;
  const auto words = static_cast<int>(size_of(dtype) / 4);
  std::vector<Tuning> found;
  add_thread_tunings(found, systems.rows * (order + 1) * words);
  if (task.method == Method::kQr) {
    add_team_tunings(found, order, systems.rows * words);
    return found;
  }
  if (order <= most_for_lanes(problem, words)) add_lane_tunings(found, order, words);
  if (Tuning other = tuning_for(problem); auto* const warp = std::get_if<WarpTuning>(&other)) {
    warp->prefetches = !warp->prefetches;
    found.push_back(other);
  }
  if (order >= (task.inverts ? 24 : 33)) add_block_tunings(found, order, words);
  return found;
}

/// Its members, in their order.
inline std::string text_of(const Tuning& tuning) {
  if (const auto* const warp = std::get_if<WarpTuning>(&tuning)) {
    return concat("warp{", warp->lanes, ",", warp->warps_per_block, ",", warp->resident_warps, ",",
                  warp->tiles_per_warp, ",", warp->most_whole_rows,
                  warp->prefetches ? ",ahead}" : "}");
  }
  if (const auto* const block = std::get_if<BlockTuning>(&tuning)) {
    return concat("block{", block->warps, ",", block->panel, ",", block->resident_blocks, ",",
                  block->panel_slots, ",", block->most_columns, ",",
                  block->prefers_shared_memory ? "shared" : concat("slab ", block->slab), "}");
  }
  const auto& team = std::get<TeamTuning>(tuning);
  return concat("team{", team.members, ",", team.crew_lanes, team.holds_columns ? ",columns" : "",
                team.holds_shares ? ",shares}" : "}");
}

}  // namespace numkiln::linalg
