// Moves a tile between a matrix and a row-major buffer, converting its type.

#if defined(NUMKILN_SPAMM_CPU_TILE_MOVES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_SPAMM_CPU_TILE_MOVES_INL
#undef NUMKILN_SPAMM_CPU_TILE_MOVES_INL
#else
#define NUMKILN_SPAMM_CPU_TILE_MOVES_INL
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "core/float16.hpp"
#include "spamm/tiles.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::tiled::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The type in which products of T are summed.
template <class T>
using Wide = decltype(widened(T{}));

/// The instruction sets that convert float16 in hardware. Some releases of Highway get infinity
/// wrong on the others.
inline constexpr bool kConvertsHalves =
    HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM;

/// A whole row of a tile.
template <class From, class To>
HWY_INLINE void convert_row(const From* HWY_RESTRICT from, To* HWY_RESTRICT to) {
  if constexpr (kConvertsHalves && sizeof(From) != sizeof(To)) {
    const hn::CappedTag<Wide<From>, kTile> wide;
    const hn::Rebind<hwy::float16_t, decltype(wide)> half;
    for (std::size_t at = 0; at < kTile; at += hn::Lanes(wide)) {
      if constexpr (std::is_same_v<From, Float16>) {
        const auto halves = hn::LoadU(half, reinterpret_cast<const hwy::float16_t*>(from + at));
        hn::StoreU(hn::PromoteTo(wide, halves), wide, to + at);
      } else {
        hn::StoreU(hn::DemoteTo(half, hn::LoadU(wide, from + at)), half,
                   reinterpret_cast<hwy::float16_t*>(to + at));
      }
    }
  } else {
    for (int at = 0; at < kTile; ++at) to[at] = round_to<To>(widened(from[at]));
  }
}

template <class To, class T>
void load_tile(const T* data, const TileView& view, To* HWY_RESTRICT tile) {
  if (view.has_whole_rows()) {
    for (Int64 row = 0; row < kTile; ++row)
      convert_row(data + view.offset + row * view.row_stride, tile + row * kTile);
    return;
  }
  if (view.rows == kTile && view.columns == kTile && view.row_stride == 1 && !view.is_mirrored) {
    // Eight columns at a time, whose fixed count lets the compiler store whole vectors.
    constexpr int kTogether = 8;
    for (int first = 0; first < kTile; first += kTogether) {
      const T* const from = data + view.offset + first * view.column_stride;
      for (int row = 0; row < kTile; ++row) {
        for (int at = 0; at < kTogether; ++at)
          tile[row * kTile + first + at] = widened(from[at * view.column_stride + row]);
      }
    }
    return;
  }
  if (view.rows < kTile || view.columns < kTile) std::fill_n(tile, kTileSize, To{0});
  for (int column = 0; column < view.columns; ++column) {
    for (int row = 0; row < view.rows; ++row) {
      tile[row * kTile + column] = widened(data[view.offset_of(row, column)]);
    }
  }
}

/// One row of a tile whose columns are neighbours. Null stands for zeros.
template <class T, class From>
HWY_INLINE void store_row(const From* HWY_RESTRICT tile, int row, const TileView& view, T* data) {
  T* const to = data + view.offset_of(row, 0);
  if (tile == nullptr) {
    std::fill_n(to, view.columns, T{});
  } else if (view.columns == kTile) {
    convert_row(tile + Int64{row} * kTile, to);
  } else {
    for (int column = 0; column < view.columns; ++column)
      to[column] = round_to<T>(tile[row * kTile + column]);
  }
}

}  // namespace numkiln::tiled::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
