// Drops the points that lie near no query, in one pass over them.
//
// A grid covers the first three axes. Each query marks the cells of the cube that holds its reach,
// and a point survives if its cell is marked. A cell's number never falls as a coordinate grows, so
// no point in a cube can miss that cube's cells.

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/arithmetic.hpp"
#include "neighbors/cpu/cull.hpp"
#include "runtime/cpu/context.hpp"
#include "runtime/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neighbors/cpu/cull.cpp"
#include <hwy/foreach_target.h>

#include "neighbors/cpu/planes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {
namespace {

constexpr int kAxes = 3;
/// With a bit for each cell, the grid fits in the second cache.
constexpr int kCellBits = 21;

template <class T>
class Grid {
 public:
  Grid(const T* queries, Int64 count, int dimension)
      : dimension_(dimension),
        axes_(std::min(dimension, kAxes)),
        side_bits_(kCellBits / axes_),
        words_((1 << kCellBits) / 64) {
    for (int axis = 0; axis < axes_; ++axis) {
      T high = -kInfinity<T>;
      T& low = lows_[axis] = kInfinity<T>;
      for (const T* at = queries + axis; at < queries + count * dimension; at += dimension) {
        if (!std::isfinite(*at)) continue;
        low = std::min(low, *at);
        high = std::max(high, *at);
      }
      const T scale = last_cell() / (high - low);
      scales_[axis] = scale > 0 && scale < kInfinity<T> ? scale : 1;
    }
  }

  /// Returns the number of cells.
  Int64 mark(const T* query, T reach) {
    std::array<Int64, kAxes> first{};
    std::array<Int64, kAxes> last{};
    Int64 cells = 1;
    for (int axis = 0; axis < axes_; ++axis) {
      first[axis] = hn::GetLane(cells_of(hn::Set(Reals<T>(), query[axis] - reach), axis));
      last[axis] = hn::GetLane(cells_of(hn::Set(Reals<T>(), query[axis] + reach), axis));
      cells *= last[axis] - first[axis] + 1;
    }
    for (Int64 z = first[2]; z <= last[2]; ++z) {
      for (Int64 y = first[1]; y <= last[1]; ++y) {
        const Int64 row = (z << side_bits_ | y) << side_bits_;
        mark_run(row + first[0], row + last[0]);
      }
    }
    return cells;
  }

  /// Appends the survivors among the rows from `begin` up to `end`.
  void sift(const T* rows, Int64 begin, Int64 end, std::vector<Int64>& survivors) const {
    constexpr Int64 kBatch = 256;
    const Ids<T> di;
    Id<T> cells[kBatch];
    Int64 passed[kBatch];
    while (end - begin >= kBatch) {
      for (Int64 at = 0; at < kBatch; at += kLanes<T>) {
        auto cell = hn::Zero(di);
        for_each_axis<1>(rows + (begin + at) * dimension_, dimension_,
                         [&](int, int axis, auto coordinates) HWY_ATTR {
                           if (axis < kAxes)
                             cell = hn::Or(cell, hn::ShiftLeftSame(cells_of(coordinates, axis),
                                                                   axis * side_bits_));
                         });
        hn::StoreU(cell, di, cells + at);
      }
      Int64 count = 0;
      for (const auto cell : cells) {
        passed[count] = begin++;
        count += static_cast<Int64>(words_[cell >> 6] >> (cell & 63) & 1);
      }
      survivors.insert(survivors.end(), passed, passed + count);
    }
    while (begin < end) survivors.push_back(begin++);
  }

 private:
  [[nodiscard]] T last_cell() const { return static_cast<T>((1 << side_bits_) - 1); }

  /// What lies outside the grid goes to its edge, and NaN to cell 0.
  HWY_INLINE hn::Vec<Ids<T>> cells_of(hn::Vec<Reals<T>> coordinates, int axis) const {
    const Reals<T> d;
    const auto place =
        hn::Mul(hn::Sub(coordinates, hn::Set(d, lows_[axis])), hn::Set(d, scales_[axis]));
    const auto inside =
        hn::IfThenElseZero(hn::Gt(place, hn::Zero(d)), hn::Min(place, hn::Set(d, last_cell())));
    // Beside a number this large, the last bits of a sum are the rounded whole number.
    const auto shifter = hn::Set(d, 1 / std::numeric_limits<T>::epsilon());
    return hn::BitCast(Ids<T>(), hn::Xor(hn::Add(inside, shifter), shifter));
  }

  void mark_run(Int64 first, Int64 last) {
    constexpr std::uint64_t kAll = ~std::uint64_t{0};
    for (; first <= last; first = (first | 63) + 1) {
      words_[first >> 6] |=
          (kAll << (first & 63)) & (kAll >> (63 - (std::min(last, first | 63) & 63)));
    }
  }

  int dimension_;
  int axes_;
  int side_bits_;
  std::array<T, kAxes> lows_{};
  std::array<T, kAxes> scales_{};
  std::vector<std::uint64_t> words_;
};

template <class T>
std::optional<std::vector<Int64>> survivors_of(cpu::Context& context, const Array& rows,
                                               const Array& queries, const Array& distances,
                                               int dimension) {
  const Int64 query_count = queries.size() / dimension;
  const Int64 k = distances.size() / query_count;
  std::optional<Grid<T>> grid;
  Int64 marked = 0;
  cpu::with_default_arithmetic([&] {
    grid.emplace(queries.data<T>(), query_count, dimension);
    for (Int64 at = 0; at < query_count && marked < 1 << (kCellBits - 1); ++at) {
      const T* const query = queries.data<T>() + at * dimension;
      // No difference along an axis exceeds the distance, but for rounding and underflow.
      const T reach = distances.data<T>()[(at + 1) * k - 1] * T{0x1.01p0} +
                      2 * std::sqrt(std::numeric_limits<T>::min());
      if (is_valid(query, dimension)) marked += grid->mark(query, reach);
    }
  });
  if (!grid || marked >= 1 << (kCellBits - 1)) return std::nullopt;

  constexpr Int64 kStretch = 65536;
  const Int64 count = rows.size() / dimension;
  std::vector<std::vector<Int64>> stretches(ceil_div(count, kStretch));
  context.parallel_for(count, kStretch, [&](Int64 begin, Int64 end) {
    grid->sift(rows.data<T>(), begin, end, stretches[begin / kStretch]);
  });
  std::vector<Int64> survivors = std::move(stretches.front());
  for (const auto& stretch : std::span(stretches).subspan(1))
    survivors.insert(survivors.end(), stretch.begin(), stretch.end());
  return survivors;
}

std::optional<std::vector<Int64>> find_survivors(cpu::Context& context, const Space& space,
                                                 const Array& rows, const Array& queries,
                                                 const Array& distances) {
  return visit_real(space.dtype, [&]<class T>(T) {
    return survivors_of<T>(context, rows, queries, distances, space.dimension);
  });
}

}  // namespace
}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numkiln::neighbors {
namespace {

HWY_EXPORT(find_survivors);

}  // namespace

std::optional<std::vector<Int64>> cull(cpu::Context& context, const Space& space, const Array& rows,
                                       const Array& queries, const Array& distances) {
  return HWY_DYNAMIC_DISPATCH(find_survivors)(context, space, rows, queries, distances);
}

}  // namespace numkiln::neighbors
#endif
