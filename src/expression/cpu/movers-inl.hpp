// Moves numbers between arrays and the slots of a block.

#if defined(NUMKILN_EXPRESSION_CPU_MOVERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_EXPRESSION_CPU_MOVERS_INL
#undef NUMKILN_EXPRESSION_CPU_MOVERS_INL
#else
#define NUMKILN_EXPRESSION_CPU_MOVERS_INL
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "expression/cpu/loop_hints.hpp"
#include "expression/cpu/steps.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::expression::HWY_NAMESPACE {

/// In a row shorter than this, starting a loop costs more than the loop.
inline constexpr std::int64_t kShortRow = 8;

/// A constant stride lets the compiler load whole vectors and pick from them.
template <std::int64_t Stride, class T>
HWY_INLINE void copy_from_every(const T* HWY_RESTRICT from, T* HWY_RESTRICT to,
                                std::int64_t count) {
  for (std::int64_t at = 0; at < count; ++at) to[at] = from[at * Stride];
}

template <class T>
HWY_INLINE void pack_row(const T* HWY_RESTRICT from, std::int64_t stride, T* HWY_RESTRICT to,
                         std::int64_t count) {
  switch (stride) {
    case -1: return copy_from_every<-1>(from, to, count);
    case 0: return copy_from_every<0>(from, to, count);
    case 1: return copy_from_every<1>(from, to, count);
    case 2: return copy_from_every<2>(from, to, count);
    default:
      for (std::int64_t at = 0; at < count; ++at) to[at] = from[at * stride];
  }
}

template <class T>
void pack(const Tile& from, void* to) {
  constexpr std::int64_t kSize = sizeof(T);
  const Tile tile = from;
  auto* const out = static_cast<T*>(to);
  // Reading along the array's own rows also keeps a transposed one from thrashing the cache.
  const bool by_columns =
      tile.rows > 1 &&
      (tile.columns < kShortRow || (tile.row_step == kSize && tile.column_step > 4 * kSize));
  if (by_columns) {
    for (std::int64_t column = 0; column < tile.columns; ++column) {
      const auto* const in = reinterpret_cast<const T*>(tile.first + column * tile.column_step);
      for (std::int64_t row = 0; row < tile.rows; ++row)
        out[row * tile.columns + column] = in[row * (tile.row_step / kSize)];
    }
    return;
  }
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    pack_row(reinterpret_cast<const T*>(tile.first + row * tile.row_step), tile.column_step / kSize,
             out + row * tile.columns, tile.columns);
  }
}

template <class T>
void unpack(const void* from, const Tile& to) {
  const Tile tile = to;
  const std::int64_t stride = tile.column_step / std::int64_t{sizeof(T)};
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    const T* const in = static_cast<const T*>(from) + row * tile.columns;
    auto* const out = reinterpret_cast<T*>(tile.first + row * tile.row_step);
    if (stride == 1) {
      copy_from_every<1>(in, out, tile.columns);
      continue;
    }
    for (std::int64_t at = 0; at < tile.columns; ++at) out[at * stride] = in[at];
  }
}

template <int Width, class T>
HWY_INLINE void split_row(const T* from, T* to, std::int64_t pitch, std::int64_t count) {
  NUMKILN_INDEPENDENT
  for (std::int64_t at = 0; at < count; ++at) {
    HWY_UNROLL(16)
    for (int part = 0; part < Width; ++part) to[part * pitch + at] = from[at * Width + part];
  }
}

/// Returns whether it has a loop for this width.
template <class T>
HWY_INLINE bool split_row(const T* from, int width, T* to, std::int64_t pitch, std::int64_t count) {
  switch (width) {
    case 2: split_row<2>(from, to, pitch, count); return true;
    case 3: split_row<3>(from, to, pitch, count); return true;
    case 4: split_row<4>(from, to, pitch, count); return true;
    case 8: split_row<8>(from, to, pitch, count); return true;
    case 16: split_row<16>(from, to, pitch, count); return true;
    default: return false;
  }
}

template <class T>
void split(const Tile& from, int width, void* to, std::int64_t pitch) {
  constexpr std::int64_t kSize = sizeof(T);
  auto* const out = static_cast<T*>(to);
  if constexpr (kSize >= 4) {
    if (from.is_contiguous(width * kSize) &&
        split_row(reinterpret_cast<const T*>(from.first), width, out, pitch / kSize, from.count()))
      return;
  }
  Tile tile = from;
  for (int part = 0; part < width; ++part, tile.first += kSize)
    pack<T>(tile, out + part * (pitch / kSize));
}

template <class T>
void join(const void* real, const void* imaginary, const Tile& to) {
  if (!to.is_contiguous(2 * sizeof(T))) {
    unpack<T>(real, to);
    return unpack<T>(imaginary,
                     {to.first + sizeof(T), to.rows, to.columns, to.row_step, to.column_step});
  }
  auto* const out = reinterpret_cast<T*>(to.first);
  const std::int64_t count = to.count();
  NUMKILN_INDEPENDENT
  for (std::int64_t at = 0; at < count; ++at) {
    out[2 * at] = static_cast<const T*>(real)[at];
    out[2 * at + 1] = static_cast<const T*>(imaginary)[at];
  }
}

template <class T, class Index>
void gather(const Tile& from, const void* indices, std::int64_t step, void* to) {
  const Tile tile = from;
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    const char* const first = tile.first + row * tile.row_step;
    const Index* const index = static_cast<const Index*>(indices) + row * tile.columns;
    T* const out = static_cast<T*>(to) + row * tile.columns;
    if (tile.column_step == 0 && step == sizeof(T)) {
      HWY_UNROLL(4)
      for (std::int64_t at = 0; at < tile.columns; ++at)
        out[at] = reinterpret_cast<const T*>(first)[index[at]];
      continue;
    }
    for (std::int64_t at = 0; at < tile.columns; ++at) {
      out[at] = *reinterpret_cast<const T*>(first + at * tile.column_step + index[at] * step);
    }
  }
}

template <class T>
constexpr Movers movers_of() {
  return {pack<T>, unpack<T>, split<T>, join<T>, gather<T, std::int32_t>, gather<T, std::int64_t>};
}

inline Movers movers_for(std::int64_t size) {
  switch (size) {
    case 1: return movers_of<std::uint8_t>();
    case 2: return movers_of<std::uint16_t>();
    case 4: return movers_of<std::uint32_t>();
    default: return movers_of<std::uint64_t>();
  }
}

}  // namespace numkiln::expression::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
