// What factorisations and substitutions spend their time on: a few columns of a strip stay in
// registers, while products are subtracted from them in the order of plain elimination.

#if defined(NUMKILN_LINALG_CPU_STRIPS_UPDATE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_LINALG_CPU_STRIPS_UPDATE_INL
#undef NUMKILN_LINALG_CPU_STRIPS_UPDATE_INL
#else
#define NUMKILN_LINALG_CPU_STRIPS_UPDATE_INL
#endif

#include <algorithm>

#include "linalg/cpu/division-inl.hpp"
#include "linalg/cpu/strips/strips-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {

/// Enough sums to hide the latency of a multiply-add, and few enough for 16 registers.
template <class N>
inline constexpr int kColumnsTogether = 8 / N::kParts;

/// A tile fills half of the registers. The wider it is, the less often its left factors are read.
template <class N>
inline constexpr int kTileWidth = std::min(kVectorRegisters / 2 / N::kParts, 8);
template <class N, int Width = kTileWidth<N>>
inline constexpr int kTileHeight = std::min(kVectorRegisters / 2 / N::kParts / Width, 2);

/// `Height` strips of `Width` columns of a matrix, in registers.
template <class N, int Height, int Width>
struct Tile {
  HWY_INLINE Tile(Strips<N> whole, int strip, int column)
      : matrix(whole), first_strip(strip), first_column(column) {
#pragma GCC unroll 16
    for (int e = 0; e < Height * Width; ++e) {
      values[e / Width][e % Width] = N::load(whole.at(strip + e / Width, column + e % Width));
    }
  }

  HWY_INLINE void store() const {
#pragma GCC unroll 16
    for (int e = 0; e < Height * Width; ++e) {
      values[e / Width][e % Width].store(
          matrix.at(first_strip + e / Width, first_column + e % Width));
    }
  }

  /// Subtracts column k of the strips from `left` on times row k of the matrix, for the k from
  /// `first` up to `end`, or unless `Ascending` for the same from the last down. `first` starts a
  /// strip.
  template <bool Ascending>
  HWY_INLINE void subtract_rows(const typename N::Real* left, int first, int end) {
    const int strips = (end - first + N::kLanes - 1) / N::kLanes;
    for (int strip = 0; strip < strips; ++strip) {
      const int top = first + (Ascending ? strip : strips - 1 - strip) * N::kLanes;
      const std::int64_t rows = std::min(end - top, N::kLanes);
      const auto* const right = matrix.entry(top, first_column);
#pragma GCC unroll 2
      for (std::int64_t step = 0; step < rows; ++step) {
        const std::int64_t lane = Ascending ? step : rows - 1 - step;
        N factors[Height];
#pragma GCC unroll 2
        for (int i = 0; i < Height; ++i)
          factors[i] = N::load(left + i * matrix.strip_step + (top + lane) * N::kSize);
#pragma GCC unroll 8
        for (int j = 0; j < Width; ++j) {
          const N known = N::spread(right + j * N::kSize + lane);
#pragma GCC unroll 2
          for (int i = 0; i < Height; ++i)
            values[i][j] = values[i][j].minus_product(factors[i], known);
        }
      }
    }
  }

  Strips<N> matrix;
  int first_strip;
  int first_column;
  N values[Height][Width];
};

/// The number in one lane, in all of them.
template <class N>
HWY_INLINE N spread_lane(const N& numbers, int lane) {
  if constexpr (N::kLanes == 1) {
    return numbers;
  } else {
    const auto from = hn::IndicesFromVec(typename N::D(), hn::Set(typename N::IndexTag(), lane));
    return {hn::TableLookupLanes(numbers.re, from), hn::TableLookupLanes(numbers.im, from)};
  }
}

/// A square of `size` rows on the diagonal of a triangle.
template <class N, bool Lower, bool UnitDiagonal>
class DiagonalSquare {
 public:
  HWY_INLINE DiagonalSquare(const typename N::Real* square, int size)
      : square_(square), size_(size) {
    N diagonal = N::all(1);
    for (int k = 0; !UnitDiagonal && k < size; ++k) {
      diagonal = N::select(rows_before<N>(0, k), diagonal, N::load(square + k * N::kSize));
    }
    divisors_ = Pivot<N>(diagonal).divisor();
  }

  /// In place. Each step waits for the one before, and so has time for `tick()`.
  template <int Width, class Tick>
  HWY_INLINE void solve(N (&values)[Width], const Tick& tick) const {
    for (int step = 0; step + 1 < size_; ++step) {
      const int k = Lower ? step : size_ - 1 - step;
      const auto waiting = Lower ? rows_after<N>(0, k) : rows_before<N>(0, k);
      const N factor = N::load(square_ + k * N::kSize);
      tick();
#pragma GCC unroll 8
      for (N& value : values) {
        value =
            N::select(waiting, value.minus_product(factor, spread_lane(solved(value), k)), value);
      }
    }
    for (N& value : values) value = solved(value);
  }

 private:
  [[nodiscard]] HWY_INLINE N solved(const N& value) const {
    return UnitDiagonal ? value : divisors_.divide(value);
  }

  const typename N::Real* square_;
  int size_;
  Divisor<N> divisors_;
};

/// A triangle of `order` rows, whose strip number `index` lies at `strip`.
template <class N>
struct TriangleStrip {
  const typename N::Real* strip;
  int index;
  int order;
};

/// Finds that strip of the solutions, in the columns of `y` from `column` up to `end`. The strips
/// that it depends on are done. `is_triangular` says that `y` has zeros above its diagonal.
template <bool Lower, bool UnitDiagonal, class N>
HWY_NOINLINE void solve_strip(TriangleStrip<N> a, Strips<N> y, int column, int end,
                              bool is_triangular = false) {
  const int top = a.index * N::kLanes;
  const DiagonalSquare<N, Lower, UnitDiagonal> square(a.strip + top * N::kSize,
                                                      std::min(a.order - top, N::kLanes));
  for_each_block<kTileWidth<N>>(column, end, [&]<int Width>(int first) HWY_ATTR {
    Tile<N, 1, Width> tile(y, a.index, first);
    const int start = is_triangular ? first - first % N::kLanes : 0;
    tile.template subtract_rows<Lower>(a.strip, Lower ? start : top + N::kLanes,
                                       Lower ? top : a.order);
    square.solve(tile.values[0], [] {});
    tile.store();
  });
}

}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
