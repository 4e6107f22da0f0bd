#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "core/function_ref.hpp"

namespace numkiln::tiled {

struct Site {
  static constexpr int kAxes = 3;

  /// Finite. An axis that the sites lack is 0.
  std::array<double, kAxes> place;
  /// Its rows of the matrix: at least one, and none that another site has.
  std::int64_t first_row;
  std::int64_t rows;
};

/// Puts the sites along a Hilbert curve whose cells are tiles of rows. The order in which they came
/// matters only to sites at one place, which go by their first rows. `report` is told now and then
/// how many are in place, and may throw.
void hilbert_sort(std::span<Site> sites, FunctionRef<void(std::size_t)> report);

}  // namespace numkiln::tiled
