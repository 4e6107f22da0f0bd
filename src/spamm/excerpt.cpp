#include "spamm/excerpt.hpp"

#include <numeric>

namespace numkiln::tiled {

Int64 pack_places(std::span<Block> blocks, Int64 first) {
  for (Block& block : blocks) {
    block.first = static_cast<int>(first);
    block.stored = block.present;
    first += count_tiles(block.present);
  }
  require_countable(first);
  return first;
}

void copy_tiles(const runtime::Errand& errand, const Matrix& from, std::span<const Block> blocks,
                const Tiles& target) {
  if (blocks.empty() || target.data == nullptr) return;
  Combination copy = Combination::copy_of(from.operand());
  copy.target = target;
  store_unmeasured(errand, from.dtype(), copy, {errand, blocks});
}

Array take_tiles(const runtime::Errand& errand, const Matrix& from, std::vector<Block> blocks) {
  runtime::Context& worker = errand.worker();
  const Array tiles = worker.allocate(from.dtype(), {pack_places(blocks), kTile, kTile});
  copy_tiles(errand, from, blocks, tiles_in(tiles, from.shape));
  return asarray(tiles, Device::cpu(), worker.stream());
}

Matrix assemble(const runtime::Errand& errand, const Shape& shape, std::vector<Block> blocks,
                const Array& tiles, std::span<const double> norms) {
  Pattern pattern{std::move(blocks), std::vector<Int64>(blocks_along(shape[0]) + std::size_t{1}),
                  tiles.shape()[0]};
  for (const Block& block : pattern.blocks) ++pattern.starts[block.row + 1];
  std::partial_sum(pattern.starts.begin(), pattern.starts.end(), pattern.starts.begin());
  Matrix matrix = index_only(errand, tiles.dtype(), shape, std::move(pattern));
  matrix.values = tiles;
  if (!norms.empty()) matrix.norms = {errand, norms};
  return matrix;
}

Read tiles_read_by(const Step& step) {
  unsigned a = 0;
  unsigned b = 0;
  for (int at = 0; at < kFan; ++at) {
    if ((step.products & row_mask(at)) != 0) a |= 1U << step.a_tile(at);
    if ((step.products & column_mask(at)) != 0) b |= 1U << step.b_tile(at);
  }
  return {static_cast<Mask>(a), static_cast<Mask>(b)};
}

}  // namespace numkiln::tiled
