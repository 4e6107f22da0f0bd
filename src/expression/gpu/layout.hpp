#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "expression/loop.hpp"

namespace numkiln::expression {

/// How a thread reaches the numbers of one pack in an array.
enum class Access : std::uint8_t {
  /// By vectors of up to 16 bytes, from an array that is contiguous as a whole.
  kFlat,
  /// The same from one that is contiguous along the last axis.
  kInRow,
  /// One element serves the whole pack.
  kRepeated,
  kOneByOne,
};

/// All that a kernel is specialised for, besides its routine. Sizes and strides are not.
struct Layout {
  /// A block covers this many elements along each axis of a tile.
  static constexpr int kTileEdge = 32;
  /// The threads side by side in a row of a tile: in float32 they fill a 32-byte sector.
  static constexpr int kTileThreads = 8;

  int rank = 1;
  /// If there is one, a block takes a tile of it and the last axis.
  int cross_axis = Loop::kNoAxis;
  /// A pack is this many neighbours in row-major order.
  int pack = 1;
  /// The packs of a thread. It loads them all before it computes, to keep memory busy.
  int unroll = 1;
  /// For each port.
  std::vector<Access> access;

  [[nodiscard]] bool is_tiled() const { return cross_axis != Loop::kNoAxis; }

  friend auto operator<=>(const Layout&, const Layout&) = default;
};

inline bool moves_vectors(Access access) { return access <= Access::kInRow; }

/// The numbers in each vector that moves a pack of `port`.
int vector_lanes(const Port& port, int pack);

Layout choose_layout(const Routine& routine, const Loop& loop, const Work& work);

}  // namespace numkiln::expression
