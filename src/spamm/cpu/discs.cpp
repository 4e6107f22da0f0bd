#include <cmath>

#include "core/float16.hpp"
#include "runtime/cpu/context.hpp"
#include "spamm/backends.hpp"

namespace numkiln::tiled {
namespace {

constexpr std::int64_t kGrainStrips = 2;

template <class T>
void add_tile(const Discs& discs, const Block& block, int tile) {
  const bool is_diagonal = block.row == block.column && tile / kFan == tile % kFan;
  if (!is_diagonal && discs.radii == nullptr) return;
  const Int64 top = Int64{block.row} * kBlock + Int64{tile / kFan} * kTile - discs.first_row;
  const TileView view = discs.matrix.tiles.view_of(block, tile);
  for (int row = 0; row < share_within(discs.rows, top, kTile); ++row) {
    const T* const values = static_cast<const T*>(discs.matrix.tiles.data) + view.offset_of(row, 0);
    if (is_diagonal) discs.centres[top + row] = widened(values[row]);
    if (discs.radii == nullptr) continue;
    double sum = 0;
    for (int column = 0; column < kTile; ++column) {
      if (!is_diagonal || column != row) sum += std::abs(widened(values[column]));
    }
    discs.radii[top + row] += sum;
  }
}

template <class T>
void add_strip(const Discs& discs, int strip) {
  const Index& index = discs.matrix.index;
  for (Int64 entry = index.start_of(strip); entry < index.start_of(strip + 1); ++entry) {
    for (int tile = 0; tile < kTilesInBlock; ++tile) {
      if (has_tile(index.blocks[entry].present, tile))
        add_tile<T>(discs, index.blocks[entry], tile);
    }
  }
}

}  // namespace

void find_discs(cpu::Context& context, DType dtype, const Discs& discs) {
  std::fill_n(discs.centres, discs.rows, 0);
  if (discs.radii != nullptr) std::fill_n(discs.radii, discs.rows, 0);
  const int first = blocks_along(discs.first_row);
  context.parallel_for(blocks_along(discs.rows), kGrainStrips, [&](Int64 begin, Int64 end) {
    for (auto strip = static_cast<int>(begin); strip < end; ++strip) {
      visit_floating(dtype, [&]<class T>(T) { add_strip<T>(discs, first + strip); });
    }
  });
}

}  // namespace numkiln::tiled
