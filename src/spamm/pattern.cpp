#include "spamm/pattern.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>

#include "core/interrupt.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "spamm/root_sum.hpp"

namespace numkiln::tiled {
namespace {

Mask transposed(unsigned mask) {
  const auto exchange = [](unsigned bits, unsigned lower, int distance) {
    const unsigned differing = (bits ^ bits >> distance) & lower;
    return bits ^ differing ^ differing << distance;
  };
  return static_cast<Mask>(exchange(exchange(mask, 0x0A0A, 3), 0x00CC, 6));
}

/// A stable counting sort, since keys are few beside the blocks.
std::vector<Block> sorted_by(const std::vector<Block>& blocks, int Block::* key) {
  if (blocks.empty()) return {};
  std::vector<std::size_t> places(std::ranges::max(blocks, {}, key).*key + std::size_t{2});
  for (const Block& block : blocks) ++places[block.*key + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  std::vector<Block> sorted(blocks.size());
  for (Int64 step = 1; const Block& block : blocks) {
    check_interrupt_at(step++);
    sorted[places[block.*key]++] = block;
  }
  return sorted;
}

std::pair<int, int> position_of(const Block& block) { return {block.row, block.column}; }

}  // namespace

Int64 count_present(std::span<const Block> blocks) {
  Int64 count = 0;
  for (const Block& block : blocks) count += count_tiles(block.present);
  return count;
}

void require_countable(Int64 tiles) {
  if (tiles <= std::numeric_limits<int>::max()) return;
  throw OutOfMemoryError(concat("a matrix of ", tiles, " tiles is larger than any memory"));
}

double Pattern::norm() const { return root_sum_square(blocks, &Block::norm); }

Pattern lay_out(Int64 rows, std::vector<Block> blocks) {
  std::erase_if(blocks, [](const Block& block) { return block.present == 0; });
  if (!std::ranges::is_sorted(blocks, {}, position_of)) {
    blocks = sorted_by(sorted_by(blocks, &Block::column), &Block::row);
  }
  Pattern pattern;
  pattern.starts.resize(blocks_along(rows) + std::size_t{1});
  pattern.blocks.reserve(blocks.size());
  for (const Block& block : blocks) {
    if (!pattern.blocks.empty() && position_of(pattern.blocks.back()) == position_of(block)) {
      pattern.blocks.back().present |= block.present;
      continue;
    }
    pattern.blocks.push_back({0, block.row, block.column, 0, 0, block.present});
    ++pattern.starts[block.row + 1];
  }
  std::partial_sum(pattern.starts.begin(), pattern.starts.end(), pattern.starts.begin());
  for (Block& block : pattern.blocks) {
    block.first = static_cast<int>(pattern.stored_tiles);
    block.stored = block.present;
    pattern.stored_tiles += count_tiles(block.stored);
  }
  require_countable(pattern.stored_tiles);
  return pattern;
}

std::vector<Block> transposed(std::span<const Block> blocks) {
  std::vector<Block> turned;
  turned.reserve(blocks.size());
  for (const Block& block : blocks) {
    turned.push_back({0, block.column, block.row, 0, 0, transposed(block.present)});
  }
  return turned;
}

std::vector<Block> diagonal_blocks(Int64 order, Strips strips) {
  constexpr unsigned kDiagonal = 0x8421;
  std::vector<Block> blocks;
  for (Int64 strip = strips.first; strip < strips.end; ++strip) {
    Block block = whole_block(order, order, strip * (blocks_along(order) + 1));
    block.present &= kDiagonal;
    blocks.push_back(block);
  }
  return blocks;
}

double drop_small_tiles(std::span<Block> blocks, std::span<const double> norms, double tolerance,
                        const Ranks& ranks) {
  // A histogram takes the place of a sort: 64 bins to an octave, downwards from the tolerance.
  constexpr int kBins = 2048;
  constexpr int kBinShift = std::numeric_limits<double>::digits - 1 - 6;
  const double unit =
      std::min(tolerance, 2 * whole_norm(ranks, root_sum_square(blocks, &Block::norm)));
  const auto bin_of = [&](double norm) {
    const Int64 below =
        (std::bit_cast<Int64>(unit) >> kBinShift) - (std::bit_cast<Int64>(norm) >> kBinShift);
    return std::clamp<Int64>(kBins - 1 - below, 0, kBins);
  };
  std::array<double, kBins> squares{};
  for (std::size_t at = 0; at < norms.size(); ++at) {
    const Int64 bin = bin_of(norms[at]);
    if (norms[at] == 0 || bin == kBins ||
        !has_tile(blocks[at / kTilesInBlock].present, static_cast<int>(at % kTilesInBlock)))
      continue;
    squares[bin] += (norms[at] / unit) * (norms[at] / unit);
  }
  ranks.reduce_each(std::span<double>(squares), std::plus{});
  int first_kept = 0;
  double dropped = 0;
  while (first_kept < kBins && (dropped + squares[first_kept]) * kRoundingRoom <= 1) {
    dropped += squares[first_kept++];
  }

  for (std::size_t entry = 0; entry < blocks.size(); ++entry) {
    Block& block = blocks[entry];
    std::array<double, kTilesInBlock> left{};
    unsigned kept = 0;
    for (int tile = 0; tile < kTilesInBlock; ++tile) {
      const double norm = norms[entry * kTilesInBlock + tile];
      if (norm == 0 || bin_of(norm) < first_kept || !has_tile(block.present, tile)) continue;
      kept |= 1U << tile;
      left[tile] = norm;
    }
    if (kept != block.present) block.norm = root_sum_square(left);
    block.present = static_cast<Mask>(kept);
  }
  return dropped > 0 ? unit * std::sqrt(dropped) : 0;
}

}  // namespace numkiln::tiled
