#include "spamm/conversions.hpp"

#include <algorithm>
#include <numeric>

#include "core/dtypes.hpp"
#include "core/float16.hpp"
#include "core/interrupt.hpp"

namespace numkiln::tiled {
namespace {

int tile_of(Int64 row, Int64 column) {
  return static_cast<int>(row % kBlock / kTile * kFan + column % kBlock / kTile);
}

bool holds(const Block& block, Int64 row, Int64 column) {
  return block.row == row / kBlock && block.column == column / kBlock;
}

// Entries mostly come in runs that share a block, so both passes look at the last block first.

Pattern pattern_of(const Triplets& entries) {
  const auto* const rows = entries.rows.data<std::int64_t>();
  const auto* const columns = entries.columns.data<std::int64_t>();
  std::vector<Block> blocks;
  // Blocks that share a slot are listed again and again, and merged later. A prime spreads a band.
  constexpr Int64 kMostSlots = 1'048'573;
  const Int64 across = blocks_along(entries.shape[1]);
  std::vector<std::size_t> slots(
      std::min<Int64>({blocks_along(entries.shape[0]) * across, entries.rows.size(), kMostSlots}));
  std::size_t place = 0;
  for (Int64 at = 0, count = entries.rows.size(); at < count; ++at) {
    check_interrupt_at(at);
    if (blocks.empty() || !holds(blocks[place], rows[at], columns[at])) {
      const auto row = static_cast<int>(rows[at] / kBlock);
      const auto column = static_cast<int>(columns[at] / kBlock);
      std::size_t& slot = slots[(row * across + column) % std::ssize(slots)];
      if (blocks.empty() || !holds(blocks[slot], rows[at], columns[at])) {
        slot = blocks.size();
        blocks.push_back({0, row, column, 0, 0, 0});
      }
      place = slot;
    }
    blocks[place].present |= static_cast<Mask>(1U << tile_of(rows[at], columns[at]));
  }
  return lay_out(entries.shape[0], std::move(blocks));
}

template <class T>
void add_entries(const Triplets& entries, const T* values, const Pattern& pattern, T* tiles) {
  const auto* const rows = entries.rows.data<std::int64_t>();
  const auto* const columns = entries.columns.data<std::int64_t>();
  const Index index{pattern.blocks.data(), nullptr, pattern.starts.data(),
                    blocks_along(entries.shape[1])};
  const Block* block = index.blocks;
  for (Int64 at = 0, count = entries.rows.size(); at < count; ++at) {
    check_interrupt_at(at);
    const Int64 row = rows[at];
    const Int64 column = columns[at];
    if (!holds(*block, row, column)) {
      block = index.blocks +
              index.find(static_cast<int>(row / kBlock), static_cast<int>(column / kBlock));
    }
    tiles[Int64{block->place_of(tile_of(row, column))} * kTileSize + row % kTile * kTile +
          column % kTile] += values[at];
  }
}

/// Calls `visit(row, column, value)` for the nonzeros of a strip, row by row.
template <class T, class Visit>
void visit_strip(const Matrix& matrix, int strip, const Visit& visit) {
  const auto* const tiles = static_cast<const T*>(matrix.values.data());
  for (int row = 0; row < kBlock; ++row) {
    check_interrupt();
    for (const Block& block : matrix.pattern->strip(strip)) {
      for (int first = 0; first < kBlock; first += kTile) {
        const int tile = tile_of(row, first);
        if (!has_tile(block.present, tile)) continue;
        const T* const run = tiles + (Int64{block.place_of(tile)} * kTile + row % kTile) * kTile;
        for (int column = 0; column < kTile; ++column) {
          if (widened(run[column]) == 0) continue;
          visit(Int64{strip} * kBlock + row, Int64{block.column} * kBlock + first + column,
                run[column]);
        }
      }
    }
  }
}

Triplets empty_triplets(const Shape& shape, DType dtype, Int64 count) {
  return {shape, Array::empty(DType::kInt64, {count}), Array::empty(DType::kInt64, {count}),
          Array::empty(dtype, {count})};
}

template <class T>
Triplets gather_entries(const Matrix& matrix) {
  const int strips = blocks_along(matrix.shape[0]);
  std::vector<Int64> starts(strips + std::size_t{1});
  const auto for_each_entry = [&](const auto& visit) {
    cpu::parallel_for(strips, 1, [&](std::int64_t begin, std::int64_t end) {
      for (auto strip = static_cast<int>(begin); strip < end; ++strip) {
        Int64 seen = 0;
        visit_strip<T>(matrix, strip, [&](auto... entry) { visit(strip, seen++, entry...); });
      }
    });
  };
  for_each_entry([&](int strip, Int64 seen, Int64, Int64, T) { starts[strip + 1] = seen + 1; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Triplets entries = empty_triplets(matrix.shape, matrix.dtype(), starts.back());
  auto* const rows = entries.rows.mutable_data<std::int64_t>();
  auto* const columns = entries.columns.mutable_data<std::int64_t>();
  auto* const values = static_cast<T*>(entries.values.mutable_data());
  for_each_entry([&](int strip, Int64 seen, Int64 row, Int64 column, T value) {
    rows[starts[strip] + seen] = row;
    columns[starts[strip] + seen] = column;
    values[starts[strip] + seen] = value;
  });
  return entries;
}

}  // namespace

Matrix pack(const runtime::Errand& errand, const Matrix& whole, double tolerance) {
  const Records<double> norms = whole.norms.fetch(errand.worker());
  std::vector<Block> blocks = whole.blocks.read(errand.worker());
  drop_small_tiles(blocks, norms.span(), tolerance);
  Matrix packed = allocate_matrix(errand, whole.dtype(), whole.shape,
                                  lay_out(whole.shape[0], std::move(blocks)));
  Combination copy = Combination::copy_of(whole.operand());
  copy.target = tiles_in(packed.values, packed.shape);
  return Measurement(errand, std::move(packed), copy).finish(errand);
}

Matrix from_triplets(const runtime::Errand& errand, const Triplets& entries, DType dtype) {
  const Pattern pattern = pattern_of(entries);
  const DType wide = dtype == DType::kFloat16 ? DType::kFloat64 : dtype;
  cpu::Context host;
  const Array values =
      entries.values.dtype() == wide ? entries.values : host.send(entries.values, wide);
  const Array tiles = host.allocate(wide, {pattern.stored_tiles, kTile, kTile});
  host.zero(tiles);
  visit_real(wide, [&]<class T>(T) {
    add_entries(entries, values.data<T>(), pattern, tiles.mutable_data<T>());
  });
  Matrix matrix = index_only(errand, dtype, entries.shape, pattern);
  matrix.values = errand.bring(tiles, dtype);
  return with_norms(errand, matrix);
}

void write_dense(const runtime::Errand& errand, const Matrix& matrix, const Array& dense) {
  if (dense.size() == 0) return;
  if (matrix.blocks.count() == 0) return errand.worker().zero(dense);
  Combination copy = Combination::copy_of(matrix.operand());
  copy.target = tiles_in(dense, dense.shape());
  copy.is_whole = true;
  copy.block_count = Int64{blocks_along(dense.shape()[0])} * blocks_along(dense.shape()[1]);
  errand.run([&](auto& context) { combine(context, matrix.dtype(), copy); });
}

Triplets nonzero_entries(const Matrix& matrix) {
  return visit_floating(matrix.dtype(), [&]<class T>(T) { return gather_entries<T>(matrix); });
}

Triplets tile_norms(const runtime::Errand& errand, const Matrix& matrix) {
  const std::vector<double> norms = matrix.norms.read(errand.worker());
  const std::vector<Block> blocks = matrix.blocks.read(errand.worker());
  Triplets entries = empty_triplets({tiles_along(matrix.shape[0]), tiles_along(matrix.shape[1])},
                                    DType::kFloat64, count_present(blocks));
  auto* row = entries.rows.mutable_data<std::int64_t>();
  auto* column = entries.columns.mutable_data<std::int64_t>();
  auto* value = entries.values.mutable_data<double>();
  for (std::size_t at = 0; at < norms.size(); ++at) {
    const Block& block = blocks[at / kTilesInBlock];
    const auto tile = static_cast<int>(at % kTilesInBlock);
    if (!has_tile(block.present, tile)) continue;
    *row++ = Int64{block.row} * kFan + tile / kFan;
    *column++ = Int64{block.column} * kFan + tile % kFan;
    *value++ = norms[at];
  }
  return entries;
}

}  // namespace numkiln::tiled
