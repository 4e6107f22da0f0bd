// The foot of the descent: for each output, the pairs of blocks, and within those that are opened
// the 64 pairs of tiles.

#include <array>
#include <bit>
#include <numeric>
#include <vector>

#include "core/arithmetic.hpp"
#include "runtime/cpu/context.hpp"
#include "spamm/backends.hpp"
#include "spamm/threshold.hpp"

namespace numkiln::tiled {
namespace {

/// The outputs of one tally. It is fixed, so that sums do not depend on the number of threads.
constexpr Int64 kGroupOutputs = 32;

using PerTile = std::array<double, kTilesInBlock>;

/// A block of a and the block of b that it meets.
struct Pair {
  Int64 a_entry;
  Int64 b_entry;
  const Block& a;
  const Block& b;
  const double* a_norms;
  const double* b_norms;

  [[nodiscard]] double most() const { return a.norm * b.norm; }
  [[nodiscard]] double product(int depth, int tile) const {
    return a_norms[tile / kFan * kFan + depth] * b_norms[depth * kFan + tile % kFan];
  }
  /// Whether every absent tile has a norm of 0.
  [[nodiscard]] bool is_plain() const { return a.present == a.stored && b.present == b.stored; }
  /// The output tiles for which both factors are present.
  [[nodiscard]] unsigned present(int depth) const {
    return (a.present >> depth & column_mask(0)) * (b.present >> kFan * depth & row_mask(0));
  }
};

template <class Visit>
void for_each_pair(const Planning& planning, const Output& output, const Visit& visit) {
  const Index& a = planning.a;
  const Index& b = planning.b;
  for (Int64 left = a.start_of(output.row); left < a.start_of(output.row + 1); ++left) {
    const Int64 right = b.find(a.blocks[left].column, output.column);
    if (right < 0) continue;
    visit(Pair{left, right, a.blocks[left], b.blocks[right], a.norms + left * kTilesInBlock,
               b.norms + right * kTilesInBlock});
  }
}

/// The norm products of one output, by the first edge that would skip them.
class Histogram {
 public:
  explicit Histogram(const Bracket& bracket)
      : bracket_(bracket),
        low_(std::bit_cast<double>(bracket.low_bits)),
        top_(std::bit_cast<double>(bracket.top_bits)) {}

  void add(const Pair& pair) {
    if (pair.most() < bracket_.cutoff) {
      unopened_ += pair.most();
    } else if (pair.most() < low_ && pair.is_plain()) {
      add_all_below(pair);
    } else {
      for (int depth = 0; depth < kFan; ++depth) add_step(pair, depth);
    }
  }

  /// Returns the room that the output needs.
  int add_to(Tally& tally) const {
    PerTile skipped{};
    Int64 kept = kept_at_lowest_;
    double squares = 0;
    for (int edge = 0; edge < kEdges; ++edge) {
      if (edge == 0 || counts_[edge] > 0) {
        squares = 0;
        for (int tile = 0; tile < kTilesInBlock; ++tile) {
          squares += bracket_.square(skipped[tile] += sums_[edge][tile]);
        }
      }
      tally.squares[edge] += squares;
      tally.kept[edge] += kept -= counts_[edge];
    }
    tally.unopened_squares += bracket_.square(unopened_);
    return steps_;
  }

 private:
  /// The common case, without a branch.
  void add_all_below(const Pair& pair) {
    PerTile sums = sums_[0];
    for (int depth = 0; depth < kFan; ++depth) {
      for (int row = 0; row < kFan; ++row) {
        for (int column = 0; column < kFan; ++column) {
          sums[row * kFan + column] +=
              pair.a_norms[row * kFan + depth] * pair.b_norms[depth * kFan + column];
        }
      }
    }
    sums_[0] = sums;
  }

  void add_step(const Pair& pair, int depth) {
    const unsigned present = pair.present(depth);
    int kept = 0;
    for (int tile = 0; tile < kTilesInBlock; ++tile) {
      if (!has_tile(present, tile)) continue;
      const double product = pair.product(depth, tile);
      if (product < low_) {
        sums_[0][tile] += product;
        continue;
      }
      ++kept;
      if (product < top_) {
        const int edge = bracket_.edge_above(std::bit_cast<UInt64>(product));
        sums_[edge][tile] += product;
        ++counts_[edge];
      }
    }
    kept_at_lowest_ += kept;
    steps_ += kept > 0 ? 1 : 0;
  }

  const Bracket& bracket_;
  double low_;
  double top_;
  std::array<PerTile, kEdges> sums_{};
  /// The first stays 0.
  std::array<Int64, kEdges> counts_{};
  Int64 kept_at_lowest_ = 0;
  double unopened_ = 0;
  int steps_ = 0;
};

void list_output(const Listing& listing, Output& output) {
  output.step_count = 0;
  for_each_pair(listing.planning, output, [&](const Pair& pair) {
    if (pair.most() < listing.threshold) return;
    for (int depth = 0; depth < kFan; ++depth) {
      unsigned skipped = 0;
      for (int tile = 0; tile < kTilesInBlock; ++tile) {
        skipped |= static_cast<unsigned>(pair.product(depth, tile) < listing.threshold) << tile;
      }
      const auto passed = static_cast<Mask>(pair.present(depth) & ~skipped);
      if (passed == 0) continue;
      listing.steps[output.first_step + output.step_count++] = {
          static_cast<int>(pair.a_entry), static_cast<int>(pair.b_entry), passed,
          static_cast<unsigned short>(depth)};
      output.tiles |= passed;
    }
  });
}

}  // namespace

Tally survey(cpu::Context& context, const Planning& planning, const Bracket& bracket) {
  std::vector<Tally> tallies(ceil_div(planning.output_count, kGroupOutputs));
  context.parallel_for(planning.output_count, kGroupOutputs, [&](Int64 begin, Int64 end) {
    for (Int64 at = begin; at < end; ++at) {
      Histogram histogram(bracket);
      for_each_pair(planning, planning.output(at), [&](const Pair& pair) { histogram.add(pair); });
      planning.output(at).step_count = histogram.add_to(tallies[at / kGroupOutputs]);
    }
  });
  Tally total = std::accumulate(tallies.begin(), tallies.end(), Tally{}, add_tallies);
  for (Int64 at = 0; at < planning.output_count; ++at) {
    Output& output = planning.output(at);
    output.first_step = total.steps;
    total.steps += output.step_count;
  }
  return total;
}

void list_steps(cpu::Context& context, const Listing& listing) {
  const Planning& planning = listing.planning;
  context.parallel_for(planning.output_count, kGroupOutputs, [&](Int64 begin, Int64 end) {
    for (Output& output : std::span(planning.outputs + begin, planning.outputs + end)) {
      if (output.step_count > 0) list_output(listing, output);
    }
  });
}

}  // namespace numkiln::tiled
