#pragma once

// Chooses the arithmetic that meets an accuracy. These are pure functions.

#include <limits>
#include <optional>

#include "sar/aperture.hpp"

namespace numkiln::sar {

struct Problem {
  Demands demands;
  double accuracy_db = 0;
  std::int64_t pixels = 0;
  int legs = 1;
  /// Of the back end's patches.
  double radius = 0;
  /// Of its larger ones, if the grid suits Ranging::kQuadratic.
  std::optional<double> quadratic_radius{};
  /// What a GPU may hold beside the pixels, and what it holds for each sample of a block.
  std::int64_t scratch_bytes = std::numeric_limits<std::int64_t>::max();
  std::int64_t bytes_of_sample = 0;
};

struct Plan {
  Resolution resolution;
  Ranging ranging;
  /// Of Ranging::kSeries.
  int terms;
  int legs;
  /// Whether a table holds the unambiguous interval once, and ranges wrap around it.
  bool wraps;
  bool has_half_tables;
  /// Whether the polynomials take the carrier's phase in place of the offset, which saves a
  /// product.
  bool is_in_radians;
  std::int64_t pulses_in_block;
  /// Those that are transformed at once.
  std::int64_t pulses_in_turn;
  /// The turns that may run side by side, each with scratch of its own.
  std::int64_t turns_at_once;
  /// Whether float32 would round too much in adding up the blocks.
  bool needs_double_sums;
};

/// Each throws ArgumentError if no plan meets the accuracy.
Plan plan_for_cpu(const Problem& problem, int lanes, int threads);
Plan plan_for_gpu(const Problem& problem);

}  // namespace numkiln::sar
