// The Frobenius norms of tiles, summed in float64.

#if defined(NUMKILN_SPAMM_CPU_NORMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_SPAMM_CPU_NORMS_INL
#undef NUMKILN_SPAMM_CPU_NORMS_INL
#else
#define NUMKILN_SPAMM_CPU_NORMS_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cmath>

#include "runtime/cpu/prefetcher.hpp"
#include "spamm/combination.hpp"
#include "spamm/cpu/tile_moves-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::tiled::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::CappedTag<double, 8>;
inline constexpr int kDoubleLanes = hn::MaxLanes(Doubles{});

template <class T>
HWY_INLINE hn::Vec<Doubles> load_as_doubles(const T* from) {
  if constexpr (std::is_same_v<T, double>) {
    return hn::LoadU(Doubles{}, from);
  } else {
    return hn::PromoteTo(Doubles{}, hn::LoadU(hn::Rebind<float, Doubles>{}, from));
  }
}

HWY_INLINE double sum_of_lanes(hn::Vec<Doubles> lanes) {
  return hn::GetLane(hn::SumOfLanes(Doubles{}, lanes));
}

inline bool is_safe(double squares) {
  return squares >= 1 / kSafeSquares && squares <= kSafeSquares;
}

template <class T>
double sum_squares(const T* tile, double scale) {
  constexpr int kChains = 4;
  const Doubles d;
  hn::Vec<Doubles> sums[kChains];
  for (auto& sum : sums) sum = hn::Zero(d);
  for (int at = 0; at < kTileSize;) {
    for (auto& sum : sums) {
      const auto value = hn::Mul(load_as_doubles(tile + at), hn::Set(d, scale));
      sum = hn::MulAdd(value, value, sum);
      at += kDoubleLanes;
    }
  }
  return sum_of_lanes(hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])));
}

/// Of a row-major tile of float or double.
template <class T>
double norm_of_tile(const T* tile) {
  const double squares = sum_squares(tile, 1);
  if (is_safe(squares) || std::is_same_v<T, float>) return std::sqrt(squares);
  const double scale = squares < 1 ? kRescue : 1 / kRescue;
  return std::sqrt(sum_squares(tile, scale)) / scale;
}

/// The one `ahead` elements on, which may lie past the matrix.
template <class T>
HWY_INLINE void prefetch_tile_row(const T* from, Int64 ahead) {
  for (std::size_t at = 0; at < kTile * sizeof(T); at += kCacheLine)
    cpu::prefetch_line(reinterpret_cast<std::uintptr_t>(from) + ahead * sizeof(T) + at);
}

/// The most tiles in one call of `measure_run`.
inline constexpr int kRunTiles = 128;

/// The norms of `count` whole tiles that lie side by side in a dense matrix of float or double. It
/// reads a few long rows at a time, which memory delivers far faster than one tile after another.
template <class T>
void measure_run(const T* first, Int64 row_stride, int count, double* norms) {
  constexpr int kRowsAtOnce = 8;
  constexpr int kTilesAhead = 1024 / (kTile * sizeof(T));
  const Doubles d;
  hn::Vec<Doubles> squares[kRunTiles];
  // The union of the bits tells zeros from squares that underflow.
  hn::Vec<Doubles> bits[kRunTiles];
  std::fill_n(squares, count, hn::Zero(d));
  std::fill_n(bits, count, hn::Zero(d));
  for (int top = 0; top < kTile; top += kRowsAtOnce) {
    for (int tile = 0; tile < count; ++tile) {
      auto all_bits = bits[tile];
      auto all_squares = squares[tile];
      // The processor's own prefetching stops at each page.
      const Int64 ahead =
          kTilesAhead * kTile +
          (tile + kTilesAhead < count ? 0 : kRowsAtOnce * row_stride - Int64{count} * kTile);
      for (int row = top; row < top + kRowsAtOnce; ++row) {
        const T* const from = first + row * row_stride + Int64{tile} * kTile;
        prefetch_tile_row(from, ahead);
        auto sum = hn::Zero(d);
        for (int column = 0; column < kTile; column += kDoubleLanes) {
          const auto value = load_as_doubles(from + column);
          sum = hn::MulAdd(value, value, sum);
          if constexpr (std::is_same_v<T, double>) all_bits = hn::Or(all_bits, value);
        }
        all_squares = hn::Add(all_squares, sum);
      }
      bits[tile] = all_bits;
      squares[tile] = all_squares;
    }
  }
  for (int tile = 0; tile < count; ++tile) {
    const double sum = sum_of_lanes(squares[tile]);
    norms[tile] = std::sqrt(sum);
    if (is_safe(sum) || hn::AllTrue(d, hn::Eq(bits[tile], hn::Zero(d)))) continue;
    HWY_ALIGN T copy[kTileSize];
    load_tile(first, {Int64{tile} * kTile, row_stride, 1, kTile, kTile}, copy);
    norms[tile] = norm_of_tile(copy);
  }
}

}  // namespace numkiln::tiled::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
