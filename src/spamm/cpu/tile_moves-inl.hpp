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
#include "runtime/cpu/transpose-inl.hpp"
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
  } else if constexpr (std::is_same_v<From, To> && std::is_floating_point_v<To>) {
    // Compilers turn a plain loop into a call of memmove, which costs more than the row.
    const hn::CappedTag<To, kTile> d;
#pragma GCC unroll 32
    for (std::size_t at = 0; at < kTile; at += hn::Lanes(d))
      hn::StoreU(hn::LoadU(d, from + at), d, to + at);
  } else {
    for (int at = 0; at < kTile; ++at) to[at] = round_to<To>(widened(from[at]));
  }
}

/// A whole tile whose columns lie `stride` apart.
template <class To, class T>
void load_columns(const T* columns, Int64 stride, To* HWY_RESTRICT tile) {
  using namespace cpu::HWY_NAMESPACE;
  const hn::CappedTag<To, kTile> d;
  constexpr int kLanes = hn::MaxLanes(d);
  constexpr int kRows = cpu::HWY_NAMESPACE::kBlock<To>;
  if constexpr (std::is_same_v<T, To> && kLanes >= kRows) {
    for (int first = 0; first < kTile; first += kLanes) {
      const EvenPlaces<const T> places{columns + first * stride, stride};
      for (int top = 0; top < kTile; top += kRows) {
        hn::Vec<decltype(d)> rows[kRows];
        for (int at = 0; at < kRows; ++at)
          rows[at] = gather_blocks(d, places.from_lane(at) + top, 0);
        transpose_blocks(d, rows);
        for (int at = 0; at < kRows; ++at)
          hn::StoreU(rows[at], d, tile + (top + at) * kTile + first);
      }
    }
  } else {
    // Eight columns at a time, whose fixed count lets the compiler store whole vectors.
    constexpr int kTogether = 8;
    for (int first = 0; first < kTile; first += kTogether) {
      const T* const from = columns + first * stride;
      for (int row = 0; row < kTile; ++row) {
        for (int at = 0; at < kTogether; ++at)
          tile[row * kTile + first + at] = widened(from[at * stride + row]);
      }
    }
  }
}

template <class To, class T>
void load_tile(const T* data, const TileView& view, To* HWY_RESTRICT tile) {
  const auto load_rows = [&]() HWY_ATTR {
    for (Int64 row = 0; row < view.rows; ++row)
      convert_row(data + view.offset + row * view.row_stride, tile + row * kTile);
  };
  if (view.has_whole_rows()) return load_rows();
  const bool is_whole = view.rows == kTile && view.columns == kTile;
  if (is_whole && view.row_stride == 1 && !view.is_mirrored)
    return load_columns(data + view.offset, view.column_stride, tile);
  if (is_whole && view.column_stride == 1 && view.is_mirrored) {
    load_columns(data + view.offset, view.row_stride, tile);
    for (int row = 0; row < kTile; ++row) {
      const T* const upper = data + view.offset + row * view.row_stride;
      for (int column = row + 1; column < kTile; ++column)
        tile[row * kTile + column] = widened(upper[column]);
    }
    return;
  }
  if (!is_whole) std::fill_n(tile, kTileSize, To{0});
  if (view.columns == kTile && view.column_stride == 1 && !view.is_mirrored) return load_rows();
  for (int column = 0; column < view.columns; ++column) {
    for (int row = 0; row < view.rows; ++row) {
      tile[row * kTile + column] = widened(data[view.offset_of(row, column)]);
    }
  }
}

/// The tile where it lies if it is a row-major one of To, and else in `buffer`.
template <class To, class T>
const To* read_tile(const T* data, const TileView& view, To* buffer) {
  if constexpr (std::is_same_v<T, To>) {
    if (view.has_whole_rows() && view.row_stride == kTile) return data + view.offset;
  }
  load_tile(data, view, buffer);
  return buffer;
}

/// One row of a tile whose columns are neighbours.
template <class T, class From>
HWY_INLINE void store_row(const From* HWY_RESTRICT tile, int row, const TileView& view, T* data) {
  T* const to = data + view.offset_of(row, 0);
  if (view.columns == kTile) {
    convert_row(tile + Int64{row} * kTile, to);
  } else {
    for (int column = 0; column < view.columns; ++column)
      to[column] = round_to<T>(tile[row * kTile + column]);
  }
}

}  // namespace numkiln::tiled::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
