// Writes the sums of one block, 16 row-major tiles in a row, into the product.

#if defined(NUMKILN_SPAMM_CPU_STORE_BLOCK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_SPAMM_CPU_STORE_BLOCK_INL
#undef NUMKILN_SPAMM_CPU_STORE_BLOCK_INL
#else
#define NUMKILN_SPAMM_CPU_STORE_BLOCK_INL
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "core/arithmetic.hpp"
#include "runtime/cpu/prefetcher.hpp"
#include "runtime/cpu/stream_bytes-inl.hpp"
#include "spamm/cpu/tile_moves-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::tiled::HWY_NAMESPACE {

/// A dense product of this size would not stay in the caches.
inline constexpr Int64 kStreamedBytes = 16 * kMiB;

/// The rows of a block are too short for the processor to foresee.
inline constexpr int kStoredRowsAhead = 8;

/// Makes `count` tiles' width of a row of the block. Absent tiles are zero.
template <class T>
HWY_INLINE void gather_row(const Wide<T>* sums, Mask present, int row, int count, T* to) {
  alignas(kCacheLine) static constexpr Wide<T> kZeros[kTile]{};
  for (int column = 0; column < count; ++column) {
    const int tile = row / kTile * kFan + column;
    convert_row(has_tile(present, tile) ? sums + tile * kTileSize + row % kTile * kTile : kZeros,
                to + column * kTile);
  }
}

template <bool Streams, class T>
void store_dense(const Wide<T>* sums, const Block& block, const Tiles& c) {
  const int rows = share_within(c.rows, Int64{block.row} * kBlock, kBlock);
  const int columns = share_within(c.columns, Int64{block.column} * kBlock, kBlock);
  const auto tiles = static_cast<int>(tiles_along(columns));
  const Int64 bytes = columns * Int64{sizeof(T)};
  T* const corner = static_cast<T*>(c.data) + c.view_of(block, 0).offset;
  HWY_ALIGN T gathered[kBlock];
  for (int row = 0; row < rows; ++row) {
    T* const to = corner + row * c.row_stride;
    const auto ahead =
        reinterpret_cast<std::uintptr_t>(to) + kStoredRowsAhead * c.row_stride * Int64{sizeof(T)};
    // Only the lines that are stored as usual are fetched.
    if (!Streams || ahead % kCacheLine != 0) {
      for (Int64 at = 0; at < bytes; at += Streams ? bytes : kCacheLine)
        cpu::prefetch_line(ahead + at);
    }
    if ((ahead + bytes) % kCacheLine != 0) cpu::prefetch_line(ahead + bytes);

    const bool is_direct = !Streams && columns % kTile == 0;
    gather_row(sums, block.present, row, tiles, is_direct ? to : gathered);
    if constexpr (Streams) {
      cpu::HWY_NAMESPACE::stream_unflushed(gathered, to, bytes);
    } else if (!is_direct) {
      std::copy_n(gathered, columns, to);
    }
  }
  if constexpr (Streams) hwy::FlushStream();
}

template <class T>
void store_packed(const Wide<T>* sums, const Block& block, const Tiles& c) {
  for (int tile = 0; tile < kTilesInBlock; ++tile) {
    if (!has_tile(block.present, tile)) continue;
    T* const to = static_cast<T*>(c.data) + c.view_of(block, tile).offset;
    for (int at = 0; at < kTileSize; at += kTile)
      convert_row(sums + tile * kTileSize + at, to + at);
  }
}

/// Only the tiles that are present are read.
template <class T>
void store_block(const Wide<T>* sums, const Block& block, const Tiles& c) {
  if (c.is_packed) {
    store_packed<T>(sums, block, c);
  } else if (c.rows * c.columns * Int64{sizeof(T)} >= kStreamedBytes) {
    store_dense<true, T>(sums, block, c);
  } else {
    store_dense<false, T>(sums, block, c);
  }
}

}  // namespace numkiln::tiled::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
