// Sums, copies and measures matrices, a tile at a time.

#include <bit>

#include "core/arithmetic.hpp"
#include "runtime/cpu/context.hpp"
#include "runtime/cpu/simd.hpp"
#include "spamm/backends.hpp"
#include "spamm/root_sum.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "spamm/cpu/combine.cpp"
#include <hwy/foreach_target.h>

#include "spamm/cpu/norms-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::tiled::HWY_NAMESPACE {
namespace {

constexpr std::int64_t kGrainBlocks = 4;

/// Returns `values`, or the tile of a term that needs no change.
template <class T>
const Wide<T>* add_up_tile(const Combination& sum, const Block& block, int tile, Wide<T>* values) {
  const auto read = [&](const Term& term) {
    return read_tile(static_cast<const T*>(term.matrix.tiles.data), term.view_of(block, tile),
                     values);
  };
  if (sum.is_copy()) return read(sum.terms[0]);
  // Most tiles of a sum across ranks are in only one of its terms.
  for (int own = 0; own < 2 && sum.term_count == 2 && sum.shift == 0; ++own) {
    if (sum.terms[own].factor == 1 && sum.terms[1 - own].view_of(block, tile).rows == 0)
      return read(sum.terms[own]);
  }
  HWY_ALIGN double totals[kTileSize] = {};
  for (const Term& term : std::span(sum.terms, sum.term_count)) {
    const Wide<T>* const addends = read(term);
    for (int at = 0; at < kTileSize; ++at) totals[at] += term.factor * addends[at];
  }
  for (int row = 0; row < sum.shifted_in(block, tile); ++row)
    totals[row * kTile + row] += sum.shift;
  for (int at = 0; at < kTileSize; ++at) values[at] = widened(round_to<T>(totals[at]));
  return values;
}

template <class T>
void combine_tile(const Combination& sum, Int64 entry, const Block& block, int tile) {
  HWY_ALIGN Wide<T> buffer[kTileSize];
  const Wide<T>* const values = add_up_tile<T>(sum, block, tile, buffer);
  if (sum.norms != nullptr) sum.norms[entry * kTilesInBlock + tile] = norm_of_tile(values);
  if (sum.target.data == nullptr) return;
  const TileView view = sum.target.view_of(block, tile);
  for (int row = 0; row < view.rows; ++row) {
    store_row(values, row, view, static_cast<T*>(sum.target.data));
  }
}

/// The rows and columns of tiles, from the first on, whose norms are known.
struct Corner {
  Int64 rows = 0;
  Int64 columns = 0;
};

/// Takes the whole tiles of a row-major or column-major matrix that is only to be measured.
template <class T>
Corner measure_by_runs(cpu::Context& context, const Combination& sum) {
  const Tiles& dense = sum.terms[0].matrix.tiles;
  const bool only_measures = sum.is_whole && sum.is_copy() && sum.target.data == nullptr;
  const bool is_turned = dense.column_stride != 1;
  if (!only_measures || dense.is_packed || (is_turned && dense.row_stride != 1)) return {};
  const Corner corner{dense.rows / kTile, dense.columns / kTile};
  const Int64 lines = is_turned ? corner.columns : corner.rows;
  const Int64 length = is_turned ? corner.rows : corner.columns;
  const Int64 stride = is_turned ? dense.column_stride : dense.row_stride;
  const Int64 runs = ceil_div(length, kRunTiles);
  const Int64 grain = ceil_div(kGrainBlocks * kTilesInBlock, std::max<Int64>(length, 1));
  context.parallel_for(lines * runs, grain, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t run = begin; run < end; ++run) {
      const Int64 line = run / runs;
      const Int64 first = run % runs * kRunTiles;
      const int count = share_within(length, first, kRunTiles);
      double norms[kRunTiles];
      measure_run(static_cast<const T*>(dense.data) + (line * stride + first) * kTile, stride,
                  count, norms);
      for (int at = 0; at < count; ++at) {
        const Int64 row = is_turned ? first + at : line;
        const Int64 column = is_turned ? line : first + at;
        const Int64 entry = row / kFan * blocks_along(dense.columns) + column / kFan;
        sum.norms[entry * kTilesInBlock + row % kFan * kFan + column % kFan] = norms[at];
      }
    }
  });
  return corner;
}

template <class T>
void combine_block(const Combination& sum, Int64 entry, const Corner& known) {
  const Block block = sum.block_at(entry);
  for (int tile = 0; tile < kTilesInBlock; ++tile) {
    if (!has_tile(block.stored, tile)) {
      if (sum.norms != nullptr) sum.norms[entry * kTilesInBlock + tile] = 0;
    } else if (Int64{block.row} * kFan + tile / kFan >= known.rows ||
               Int64{block.column} * kFan + tile % kFan >= known.columns) {
      combine_tile<T>(sum, entry, block, tile);
    }
  }
  if (sum.norms == nullptr) return;
  const std::span<const double> norms(sum.norms + entry * kTilesInBlock, kTilesInBlock);
  if (sum.is_whole) sum.blocks[entry] = block;
  sum.blocks[entry].norm = root_sum_square(norms);
  for (int tile = 0; tile < kTilesInBlock && !sum.is_whole; ++tile) {
    if (norms[tile] == 0) sum.blocks[entry].present &= static_cast<Mask>(~(1U << tile));
  }
}

void combine_blocks(cpu::Context& context, DType dtype, const Combination& sum) {
  visit_floating(dtype, [&]<class T>(T) {
    Corner known;
    if constexpr (std::is_floating_point_v<T>) known = measure_by_runs<T>(context, sum);
    context.parallel_for(sum.block_count, kGrainBlocks, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t entry = begin; entry < end; ++entry) combine_block<T>(sum, entry, known);
    });
  });
}

}  // namespace
}  // namespace numkiln::tiled::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numkiln::tiled {
namespace {

HWY_EXPORT(combine_blocks);

}  // namespace

void combine(cpu::Context& context, DType dtype, const Combination& combination) {
  HWY_DYNAMIC_DISPATCH(combine_blocks)(context, dtype, combination);
  if (combination.norms == nullptr) return;
  Extremes& extremes = *combination.extremes;
  for (const double norm : std::span(combination.norms, combination.block_count * kTilesInBlock)) {
    if (std::isfinite(norm)) {
      extremes.largest_bits = std::max(extremes.largest_bits, std::bit_cast<UInt64>(norm));
    } else {
      extremes.has_other_norms = 1;
    }
  }
}

}  // namespace numkiln::tiled
#endif
