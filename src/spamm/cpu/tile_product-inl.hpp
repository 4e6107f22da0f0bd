// Multiplies one tile of a by up to four of b. A few rows of a stay in the first cache while they
// meet all of those, and their sums are held in registers.
//
// Each product is summed from zero and then added to c. That rounds less than one long sum.

#if defined(NUMKILN_SPAMM_CPU_TILE_PRODUCT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_SPAMM_CPU_TILE_PRODUCT_INL
#undef NUMKILN_SPAMM_CPU_TILE_PRODUCT_INL
#else
#define NUMKILN_SPAMM_CPU_TILE_PRODUCT_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "core/arithmetic.hpp"
#include "spamm/tiles.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::tiled::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// A tile that will be read soon. Its rows are too short for the processor to foresee.
struct Upcoming {
  const char* first = nullptr;
  Int64 row_bytes = 0;
  int length = 0;

  HWY_INLINE void prefetch(int row) const {
    constexpr int kSecondCache = 2;
    if (first == nullptr) return;
    const char* const from = first + row * row_bytes;
    for (int at = 0; at < length; at += kCacheLine) __builtin_prefetch(from + at, 0, kSecondCache);
    __builtin_prefetch(from + length - 1, 0, kSecondCache);
  }
};

template <class T>
struct TileProducts {
  /// Row-major.
  const T* a;
  /// Row-major and aligned, as are the four tiles at `c`.
  const T* b[kFan];
  T* c;
  /// A bit for each of the four.
  unsigned columns;
  /// Those of a, and the columns of each b. At the edge of a matrix, the rest is padding.
  int rows;
  int depth;
  int widths[kFan];
  Upcoming upcoming[2];
};

template <class T>
struct Registers {
  using Tag = hn::CappedTag<T, kTile / 2>;
  static constexpr int kLanes = hn::MaxLanes(Tag{});
  static constexpr bool kMany = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM;
  /// The sums are so many rows of so many vectors: 16 of 32 registers, or 12 of 16.
  static constexpr int kVectors = kMany && kLanes * 4 <= kTile ? 4 : 2;
  static constexpr int kRows = (kMany ? 16 : 12) / kVectors;
};

template <int Rows, int Vectors, class T>
HWY_INLINE void multiply_patch(const T* HWY_RESTRICT a, const T* HWY_RESTRICT b, int depth,
                               T* HWY_RESTRICT c) {
  using R = Registers<T>;
  const typename R::Tag d;
  hn::Vec<typename R::Tag> sums[Rows][Vectors];
#pragma GCC unroll 16
  for (int at = 0; at < Rows * Vectors; ++at) {
    sums[at / Vectors][at % Vectors] = hn::Zero(d);
  }
#pragma GCC unroll 4
  for (int k = 0; k < depth; ++k) {
    hn::Vec<typename R::Tag> right[Vectors];
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) right[v] = hn::Load(d, b + k * kTile + v * R::kLanes);
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row) {
      const auto left = hn::Set(d, a[row * kTile + k]);
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) sums[row][v] = hn::MulAdd(left, right[v], sums[row][v]);
    }
  }
#pragma GCC unroll 16
  for (int at = 0; at < Rows * Vectors; ++at) {
    T* const to = c + at / Vectors * kTile + at % Vectors * R::kLanes;
    hn::Store(hn::Add(hn::Load(d, to), sums[at / Vectors][at % Vectors]), d, to);
  }
}

/// Those of a. With few tiles of b to meet, waiting for them would take a tenth of the time.
template <class T>
HWY_INLINE void prefetch_rows(const TileProducts<T>& work, int first, int end) {
  for (int row = first; row < end; ++row) {
    for (int at = 0; at < kTile; at += kCacheLine / sizeof(T))
      __builtin_prefetch(work.a + row * kTile + at);
  }
}

/// `Whole` tells the compiler the depth and the widths.
template <int Rows, bool Whole, class T>
HWY_NOINLINE void multiply_rows(const TileProducts<T>& work, int top) {
  constexpr int kWidth = Registers<T>::kVectors * Registers<T>::kLanes;
  if constexpr (Whole) prefetch_rows(work, top + Rows, std::min(top + 2 * Rows, kTile));
  // Spread out, the prefetches do not wait for each other.
  const int share = (Rows + count_tiles(work.columns) - 1) / count_tiles(work.columns);
  int prefetched = top;
  for (int column = 0; column < kFan; ++column) {
    if (!has_tile(work.columns, column)) continue;
    for (const int end = std::min(prefetched + share, top + Rows); prefetched < end; ++prefetched) {
      for (const Upcoming& tile : work.upcoming) tile.prefetch(prefetched);
    }
    for (int left = 0; left < (Whole ? kTile : work.widths[column]); left += kWidth) {
      const T* const a = work.a + top * kTile;
      const T* const b = work.b[column] + left;
      T* const c = work.c + column * kTileSize + top * kTile + left;
      if (!Whole && work.widths[column] - left <= Registers<T>::kLanes) {
        multiply_patch<Rows, 1>(a, b, work.depth, c);
      } else {
        multiply_patch<Rows, Registers<T>::kVectors>(a, b, Whole ? kTile : work.depth, c);
      }
    }
  }
}

template <bool Whole, class T>
void multiply_all_rows(const TileProducts<T>& work) {
  constexpr int kRows = Registers<T>::kRows;
  // Six rows do not divide a tile, so the last eight go as two fours.
  constexpr int kLastRows = 4;
  constexpr int kEnd = kTile % kRows == 0 ? kTile : kTile - 2 * kLastRows;
  int top = 0;
  for (; top < kEnd && top + kLastRows < work.rows; top += kRows)
    multiply_rows<kRows, Whole>(work, top);
  for (; top < work.rows; top += kLastRows) multiply_rows<kLastRows, Whole>(work, top);
}

template <class T>
void multiply_tiles(const TileProducts<T>& work) {
  bool is_whole = work.depth == kTile;
  for (int column = 0; column < kFan; ++column)
    is_whole &= !has_tile(work.columns, column) || work.widths[column] == kTile;
  is_whole ? multiply_all_rows<true>(work) : multiply_all_rows<false>(work);
}

}  // namespace numkiln::tiled::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
