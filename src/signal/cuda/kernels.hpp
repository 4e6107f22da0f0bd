#pragma once

// The kernels and their grids, as pure functions.

#include <array>
#include <optional>

#include "numkiln/dtype.hpp"
#include "runtime/cuda/kernel.hpp"
#include "runtime/cuda/runtime.hpp"
#include "signal/cuda/arguments.hpp"

namespace numkiln::signal {

struct Launch {
  cuda::Kernel<RowArguments> kernel;
  cuda::Grid grid;
  /// Whether the rows are columns, of which a block holds too few to fill a sector.
  bool wastes_sectors = false;
};

/// Nothing unless the length is a product of small radices, and a row fits a block.
std::optional<Launch> plan_fused(DType dtype, const RowArguments& rows,
                                 const cuda::Properties& gpu);

/// 1 past the last stage.
using Radices = std::array<int, kMostStages>;

/// For the two passes of split_columns.hpp.
struct Strands {
  int count;
  Radices along;
  Radices across;
};

/// Nothing unless the rows are columns, and both passes fit. It holds for any part of them.
std::optional<Strands> plan_strands(DType dtype, const RowArguments& columns,
                                    const cuda::Properties& gpu);

std::array<Launch, 2> plan_two_passes(DType dtype, const Strands& strands,
                                      const std::array<RowArguments, 2>& passes,
                                      const cuda::Properties& gpu);

/// A transform as a convolution of `size` numbers, in the order of its launches.
struct ChirpPlan {
  int size;
  Launch make_tables;
  /// Of the filter: one contiguous row, forwards.
  Launch transform_filter;
  Launch convolve;
};

/// Nothing unless the convolution fits a block.
std::optional<ChirpPlan> plan_chirp(DType dtype, const RowArguments& rows,
                                    const cuda::Properties& gpu);

Launch plan_move(DType dtype, const RowArguments& rows);

}  // namespace numkiln::signal
