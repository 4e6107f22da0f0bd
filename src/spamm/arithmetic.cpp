#include "spamm/arithmetic.hpp"

#include <limits>
#include <numeric>

#include "spamm/cluster/exchange.hpp"

namespace numkiln::tiled {
namespace {

Shape shape_of(const Summand& summand) {
  const Shape& shape = summand.matrix.shape;
  return summand.reading == Reading::kTransposed ? Shape{shape[1], shape[0]} : shape;
}

Pattern pattern_of_sum(std::initializer_list<Summand> summands, double shift, const Ranks& ranks) {
  const Int64 rows = shape_of(*summands.begin())[0];
  const Strips own = Strips::own(ranks, rows);
  std::vector<Block> blocks = shift != 0 ? diagonal_blocks(rows, own) : std::vector<Block>{};
  const auto add = [&](const std::vector<Block>& more) {
    blocks.insert(blocks.end(), more.begin(), more.end());
  };
  for (const auto& [matrix, factor, reading] : summands) {
    if (reading != Reading::kTransposed) add(matrix.pattern->blocks);
    if (reading != Reading::kPlain) add(transposed(matrix.pattern->blocks));
  }
  std::erase_if(blocks, [&](const Block& block) { return !own.holds(block.row); });
  return lay_out(rows, std::move(blocks));
}

Combination combination_of(std::initializer_list<Summand> summands, double shift,
                           const Matrix& target) {
  Combination combination{};
  for (const auto& [matrix, factor, reading] : summands) {
    // Without blocks, a term would pass for a dense one.
    if (matrix.blocks.count() == 0) continue;
    combination.terms[combination.term_count++] = {matrix.operand(), factor, reading};
  }
  combination.shift = shift;
  if (target.values.size() > 0) combination.target = tiles_in(target.values, target.shape);
  return combination;
}

/// `make` is `allocate_matrix` or `index_only`.
Matrix add_up(const runtime::Errand& errand, std::initializer_list<Summand> summands, double shift,
              const Ranks& ranks, decltype(&allocate_matrix) make) {
  const Summand& first = *summands.begin();
  Matrix target =
      make(errand, first.matrix.dtype(), shape_of(first), pattern_of_sum(summands, shift, ranks));
  const Combination combination = combination_of(summands, shift, target);
  return Measurement(errand, std::move(target), combination).finish(errand);
}

/// Of this rank's rows: the centres, and then the radii if they are asked for. They are on the host
/// after the worker's `wait`.
Records<double> fetch_discs(const runtime::Errand& errand, const Matrix& matrix, const Ranks& ranks,
                            bool with_radii) {
  const auto [first, end] = Strips::own(ranks, matrix.shape[0]).rows_within(matrix.shape[0]);
  const Int64 rows = end - first;
  const Int64 count = with_radii ? 2 * rows : rows;
  if (matrix.blocks.count() == 0) {
    cpu::Context host;
    return Records<double>::zeros(host, count);
  }
  const Records<double> numbers(errand.worker(), count);
  const Discs discs{matrix.operand(), first, rows, numbers.data(),
                    with_radii ? numbers.data() + rows : nullptr};
  errand.run([&](auto& context) { find_discs(context, matrix.dtype(), discs); });
  return numbers.fetch(errand.worker());
}

}  // namespace

Matrix sum(const runtime::Errand& errand, std::initializer_list<Summand> summands, double shift,
           const Ranks& ranks) {
  const Summand& first = *summands.begin();
  if (ranks.is_alone() || first.reading == Reading::kPlain)
    return add_up(errand, summands, shift, ranks, allocate_matrix);
  const Matrix others = columns_of_others(errand, first.matrix, ranks);
  return add_up(errand, {first, {others, first.factor, Reading::kTransposed}}, shift, ranks,
                allocate_matrix);
}

void write_sum(const runtime::Errand& errand, std::initializer_list<Summand> summands, double shift,
               const Matrix& target) {
  store_unmeasured(errand, target.dtype(), combination_of(summands, shift, target), target.blocks);
}

double norm_of_sum(const runtime::Errand& errand, std::initializer_list<Summand> summands,
                   const Ranks& ranks) {
  return whole_norm(ranks, add_up(errand, summands, 0, ranks, index_only).pattern->norm());
}

Truncated truncate(const runtime::Errand& errand, const Matrix& matrix, double tolerance,
                   const Ranks& ranks) {
  if (tolerance == 0) return {matrix, 0};
  const Records<double> norms = matrix.norms.fetch(errand.worker());
  auto pattern = std::make_shared<Pattern>(*matrix.pattern);
  errand.worker().wait();
  Truncated truncated{matrix, drop_small_tiles(pattern->blocks, norms.span(), tolerance, ranks)};
  truncated.matrix.blocks = {errand, pattern->blocks};
  truncated.matrix.pattern = std::move(pattern);
  return truncated;
}

Matrix compact(const runtime::Errand& errand, const Matrix& matrix) {
  constexpr Int64 kTilesForOneAbsent = 16;
  const Int64 absent = matrix.traits.tiles - count_present(matrix.pattern->blocks);
  return absent * kTilesForOneAbsent > matrix.traits.tiles ? sum(errand, {{matrix}}) : matrix;
}

Trace::Trace(const runtime::Errand& errand, const Matrix& matrix, const Ranks& ranks)
    : worker_(errand.worker()),
      ranks_(ranks),
      diagonal_(fetch_discs(errand, matrix, ranks, false)) {}

double Trace::finish() const {
  worker_.wait();
  const std::span<const double> diagonal = diagonal_.span();
  return ranks_.sum(static_cast<double>(std::accumulate(diagonal.begin(), diagonal.end(), 0.0L)));
}

Interval spectral_bounds(const runtime::Errand& errand, const Matrix& matrix, const Ranks& ranks) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto hull = [](const Interval& left, const Interval& right) {
    return Interval{std::min(left.low, right.low), std::max(left.high, right.high)};
  };
  const Records<double> fetched = fetch_discs(errand, matrix, ranks, true);
  errand.worker().wait();
  const std::span<const double> discs = fetched.span();
  const std::size_t rows = discs.size() / 2;
  Interval bounds{kInfinity, -kInfinity};
  for (std::size_t row = 0; row < rows; ++row)
    bounds = hull(bounds, {discs[row] - discs[rows + row], discs[row] + discs[rows + row]});
  bounds = ranks.reduce(bounds, hull);
  const double norm = whole_norm(ranks, matrix.pattern->norm());
  return {std::max(bounds.low, -norm), std::min(bounds.high, norm)};
}

}  // namespace numkiln::tiled
