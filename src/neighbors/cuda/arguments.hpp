#pragma once

// What the kernels take, and the layouts that they agree on. Both host and device compile this.

#include "neighbors/margin.hpp"
#include "neighbors/request.hpp"
#include "runtime/device/basics.hpp"

namespace numkiln::neighbors {

/// The threads of a block, in kernels whose warps work alone.
inline constexpr int kSmallBlock = 128;
inline constexpr int kWarpsInSmallBlock = kSmallBlock / device::kWarpSize;

struct RowsToPrepare {
  static constexpr const char* kTypeName = "numkiln::neighbors::RowsToPrepare";

  const void* from;
  void* to;
  Int64 rows;
  const void* box;
};

// A node of a tree has 32 children. One of level 0 holds a chunk of points, and is built by a
// block.

inline constexpr int kFanShift = 5;
inline constexpr int kChunkShift = kLeafShift + kFanShift;
inline constexpr int kChunk = 1 << kChunkShift;
/// Enough for 2^31 points.
inline constexpr int kMostLevels = 6;

constexpr int shift_of_level(int level) { return kChunkShift + kFanShift * level; }

/// Every array ends in an axis of 32, which the lanes of a warp read together.
struct GpuTree {
  /// (leaf, axis, point). An invalid or absent point is NaN.
  void* coordinates;
  /// (leaf, point).
  unsigned* indices;
  /// (node, low or high, axis, child).
  void* boxes;
  /// (node, child).
  unsigned* least_indices;
  Int64 level_starts[kMostLevels];
};

/// One step of a tree's build.
struct TreeStep {
  static constexpr const char* kTypeName = "numkiln::neighbors::TreeStep";

  const void* rows;
  Ranges clouds;
  /// For each place, the index of its point within the cloud. Null while none has moved.
  const unsigned* order;

  // For a sort: each block of 2^shift points is a segment, and `segment_bits` hold its slot.
  int shift;
  int segment_bits;
  unsigned* keys;
  /// Receives the first order.
  unsigned* identity;

  GpuTree tree;
  int level;
};

/// Where a warp keeps the neighbours of its query.
enum class ListKind : unsigned char { kRegisters, kShared, kGlobal, kCountOnly };

/// What all kernels that answer queries take.
struct Answering {
  Request request;
  Int64 queries_per_warp;
  /// A power of two, for lists in memory.
  Int64 list_capacity;
  void* lists;
};

struct TreeSearch {
  static constexpr const char* kTypeName = "numkiln::neighbors::TreeSearch";

  Answering answering;
  GpuTree tree;
};

/// The coordinates of a row that one load of a quad of lanes covers.
constexpr int slab_width(int dimension) { return dimension <= 16 ? 16 : 32; }
constexpr int slab_count(int dimension) {
  return (dimension + slab_width(dimension) - 1) / slab_width(dimension);
}

/// Rows for the tensor cores, by blocks of 2^shift rows in the slots from `first_slot` on.
struct HalfRows {
  /// (eight rows, slab, row, coordinate), in half precision.
  void* coordinates;
  /// Infinite for an invalid or absent row. Each pair stands twice, since a product starts from
  /// four registers, and the compiler would copy two into them for every product.
  float* half_norms;
  Int64 first_slot;
  Int64 slots;
  int shift;
};

struct Rounding {
  static constexpr const char* kTypeName = "numkiln::neighbors::Rounding";

  const void* rows;
  Ranges ranges;
  /// The new origin, then the scale.
  void* frame;
  /// -1 for queries.
  float sign;
  HalfRows to;
};

/// What bounds the keys in each group of points.
enum class Minima : unsigned char {
  kNone,
  kKeys,
  kScores,
  /// The least score, with its point's place in the last bits, and the second least.
  kTwoScores,
};

/// The queries that the filter defers are gathered within blocks of 128.
inline constexpr int kQueryBlockShift = 7;
/// The coordinates that `least_keys` stages at a time.
inline constexpr int kStagedAxes = 16;

struct ScanStep {
  static constexpr const char* kTypeName = "numkiln::neighbors::ScanStep";

  Answering answering;
  const void* rows;

  /// A row for each query of the part, with the least key or score of each group of points.
  void* minima;
  /// A multiple of 8.
  Int64 row_length;
  /// From a least score to the second least.
  Int64 second_offset;
  int group_shift;

  // A warp that finds minima takes a tile of queries and a span of groups.
  Int64 first_block;
  Int64 tiles;
  int tiles_in_block;
  Int64 spans;
  int groups_per_span;

  HalfRows points;
  HalfRows queries;
  const void* frame;
  Margin margin;
  /// For each query of the part, whether the filter has left it to the keys. Null without a filter.
  unsigned char* deferred;
};

}  // namespace numkiln::neighbors
