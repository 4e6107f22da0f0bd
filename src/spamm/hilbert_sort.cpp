// The curve's cells are cut at ranks, not at the lines of a grid. So no outlier or offset coarsens
// them, and the cuts can fall between tiles: a tile is then one compact box of sites, where a grid
// would give it parts of several. A cell is cut only across its long axes, which keeps the boxes of
// a sheet or a rod round. On a cubic lattice with a side of a power of two, this is the usual
// curve.

#include "spamm/hilbert_sort.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "core/arithmetic.hpp"

namespace numkiln::tiled {
namespace {

constexpr int kAxes = Site::kAxes;
constexpr std::int64_t kTileRows = 32;
/// Halving an axis that is shorter than this share of the longest would make a cell less round.
constexpr double kLongShare = 0.7;
/// One in so many sites is left out at each end of an axis when it is measured.
constexpr std::size_t kOutlierShare = 8;
/// How far beyond a cut a site may be taken from to fill a tile.
constexpr std::ptrdiff_t kMostPassed = 8;
constexpr std::int64_t kStepsBetweenReports = 1 << 22;

struct Cell {
  std::span<Site> sites;
  /// Where its rows start in the new order.
  std::int64_t first_row;
};

/// How the curve crosses a cell.
struct Passage {
  /// It enters at a corner: a bit is set for each axis at whose upper end that lies.
  unsigned entry;
  /// It leaves at the other end of the edge along this axis.
  int exit_axis;
};

/// The axes across which a cell is cut. The last is cut first, and is the one of the exit.
struct Axes {
  std::array<int, kAxes> list{};
  int count = 0;

  /// From a bit for each of these axes to a bit for each axis of space.
  [[nodiscard]] unsigned spread(unsigned bits) const {
    unsigned corner = 0;
    for (int at = 0; at < count; ++at) corner |= ((bits >> at) & 1) << list[at];
    return corner;
  }
};

constexpr unsigned gray_code(unsigned number) { return number ^ (number >> 1); }

/// Hilbert's rule for the parts of a cell, which the curve visits in the order of the Gray code.
Passage passage_of_part(const Passage& whole, const Axes& axes, unsigned part) {
  if (part == 0) return {whole.entry, axes.list[0]};
  const int changing_bit = std::countr_one(part % 2 == 0 ? part - 1 : part);
  return {whole.entry ^ axes.spread(gray_code((part - 1) & ~1U)),
          axes.list[changing_bit % axes.count]};
}

class Sorter {
 public:
  Sorter(std::size_t sites, FunctionRef<void(std::size_t)> report) : report_(report) {
    values_.reserve(sites);
    starts_.reserve(sites + 1);
  }

  void sort(const Cell& cell, Passage passage) {
    if (cell.sites.size() < 2) return;
    const Axes axes = long_axes(cell.sites, passage.exit_axis);
    divide(cell, passage, axes, 0, axes.count);
  }

 private:
  /// Halves a cell across each of the first `left` axes. `part` numbers it among the halves so far.
  void divide(const Cell& cell, const Passage& passage, const Axes& axes, unsigned part, int left) {
    if (cell.sites.size() < 2) {
      placed_ += cell.sites.size();
      return;
    }
    if (left == 0) return sort(cell, passage_of_part(passage, axes, part));
    const int axis = axes.list[left - 1];
    sort_along(cell.sites, axis, passage.entry ^ axes.spread(gray_code(part << left)));
    const auto [first, second] = halves(cell, axis);
    divide(first, passage, axes, 2 * part, left - 1);
    divide(second, passage, axes, 2 * part + 1, left - 1);
  }

  void count_step() {
    if (++steps_ % kStepsBetweenReports == 0) report_(placed_);
  }

  void sort_along(std::span<Site> sites, int axis, unsigned entry) {
    const auto key = [&](const Site& site) {
      count_step();
      const auto along = [&](int offset) {
        const int each = (axis + offset) % kAxes;
        return ((entry >> each) & 1) != 0 ? -site.place[each] : site.place[each];
      };
      return std::tuple(along(0), along(1), along(2), site.first_row);
    };
    std::ranges::sort(sites, {}, key);
  }

  Axes long_axes(std::span<const Site> sites, int exit_axis) {
    std::array<double, kAxes> lengths{};
    for (int axis = 0; axis < kAxes; ++axis) lengths[axis] = half_length(sites, axis);
    const double least = kLongShare * std::ranges::max(lengths);
    Axes axes;
    // If the axis of the exit is short, the curve leaves by another, and jumps to the next cell.
    for (int step = 1; step <= kAxes; ++step) {
      const int axis = (exit_axis + step) % kAxes;
      if (lengths[axis] >= least) axes.list[axes.count++] = axis;
    }
    return axes;
  }

  /// Half, since the whole could overflow.
  double half_length(std::span<const Site> sites, int axis) {
    values_.clear();
    for (const Site& site : sites) {
      count_step();
      values_.push_back(site.place[axis] / 2);
    }
    const auto is_less = [&](double left, double right) {
      count_step();
      return left < right;
    };
    const auto ranked = [&](std::size_t rank) {
      std::ranges::nth_element(values_, values_.begin() + static_cast<std::ptrdiff_t>(rank),
                               is_less);
      return values_[rank];
    };
    const std::size_t outliers = sites.size() / kOutlierShare;
    const double low = ranked(outliers);
    return ranked(sites.size() - 1 - outliers) - low;
  }

  /// Divides a cell whose sites are sorted along `axis`.
  std::pair<Cell, Cell> halves(const Cell& cell, int axis) {
    starts_.assign(1, cell.first_row);
    for (const Site& site : cell.sites) {
      count_step();
      starts_.push_back(starts_.back() + site.rows);
    }
    std::int64_t row = choose_row(cell.sites, axis);
    std::size_t cut = row % kTileRows == 0 ? fill_up_to(row, cell.sites) : 0;
    if (cut == 0) {
      cut = nearest_cut(row);
      row = starts_[cut];
    }
    return {{cell.sites.first(cut), cell.first_row}, {cell.sites.subspan(cut), row}};
  }

  /// The roundest in the middle third, and by preference none within a plane of a lattice.
  [[nodiscard]] std::int64_t choose_row(std::span<const Site> sites, int axis) const {
    const std::int64_t first = starts_.front();
    const std::int64_t rows = starts_.back() - first;
    if (rows <= kTileRows) return first + rows / 2;
    // A site may straddle the start of a tile. That must not shift the later cuts too.
    const std::int64_t origin = (first + kTileRows / 2) / kTileRows * kTileRows;
    const std::int64_t low = first + ceil_div(rows, 3) - origin;
    const std::int64_t high = first + 2 * rows / 3 - origin;

    std::optional<std::int64_t> roundest;
    auto unit = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(rows)));
    for (; unit >= kTileRows; unit /= 2) {
      for (std::int64_t offset = round_up(low, unit); offset <= high; offset += unit) {
        const std::size_t cut = nearest_cut(origin + offset);
        if (sites[cut - 1].place[axis] != sites[cut].place[axis]) return origin + offset;
        if (!roundest) roundest = origin + offset;
      }
    }
    return roundest.value_or(origin + kTileRows);
  }

  /// Lets small sites go before one that would straddle `row`, if they end just there: a single
  /// stray row gives a tile all the neighbours of its site. Returns how many sites are then before
  /// that row, or else 0.
  [[nodiscard]] std::size_t fill_up_to(std::int64_t row, std::span<Site> sites) const {
    if (row <= starts_.front() || row >= starts_.back()) return 0;
    auto next = sites.begin() + (std::ranges::upper_bound(starts_, row) - starts_.begin() - 1);
    std::int64_t room = row - starts_[next - sites.begin()];
    std::vector<std::span<Site>::iterator> fillers;
    const auto last = next + std::min(kMostPassed, sites.end() - next);
    for (auto site = next + 1; site < last && room > 0; ++site) {
      if (site->rows > room || site->place == site[-1].place) continue;
      room -= site->rows;
      fillers.push_back(site);
    }
    if (room > 0) return 0;
    for (const auto site : fillers) std::rotate(next++, site, site + 1);
    return next - sites.begin();
  }

  /// It leaves a site on each side.
  [[nodiscard]] std::size_t nearest_cut(std::int64_t row) const {
    auto cut = std::lower_bound(starts_.begin() + 1, starts_.end() - 2, row);
    if (cut > starts_.begin() + 1 && row - cut[-1] < *cut - row) --cut;
    return cut - starts_.begin();
  }

  FunctionRef<void(std::size_t)> report_;
  std::size_t placed_ = 0;
  std::int64_t steps_ = 0;
  std::vector<double> values_;
  /// The new first row of each site of a cell, and the end of the last.
  std::vector<std::int64_t> starts_;
};

}  // namespace

void hilbert_sort(std::span<Site> sites, FunctionRef<void(std::size_t)> report) {
  Sorter(sites.size(), report).sort({sites, 0}, {0, 0});
}

}  // namespace numkiln::tiled
