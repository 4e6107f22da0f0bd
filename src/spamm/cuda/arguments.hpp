#pragma once

// What only the GPU's kernels take, and the layouts that they agree on. Both host and device
// compile this.

#include "runtime/device/tensor_map.hpp"
#include "spamm/combination.hpp"
#include "spamm/steps.hpp"

namespace numkiln::tiled {

/// Of most kernels.
inline constexpr int kWarps = 8;
inline constexpr int kThreads = kWarps * device::kWarpSize;

struct Surveying {
  static constexpr const char* kTypeName = "numkiln::tiled::Surveying";

  Planning planning;
  Bracket bracket;
  /// One for each thread block. Their `steps` are unset.
  Tally* tallies;
  int tally_count;
  /// The steps that have been given room. It starts at 0. If null, each output has room for all.
  UInt64* steps;
  Tally* total;

  [[nodiscard]] Int64 most_steps_of_output() const {
    return Int64{planning.a.block_columns} * kFan;
  }
};

/// A warp's sums: a row for each edge, padded so that its columns can be read as fast.
inline constexpr int kSurveyRow = device::kWarpSize + 1;
inline constexpr int kSurveyWarps = 4;
inline constexpr int kSurveyThreads = kSurveyWarps * device::kWarpSize;
inline constexpr int kTotallingThreads = 1024;

/// How `multiply_by_warps` multiplies.
enum class Core : unsigned char { kFma, kTensorDoubles, kTensorHalves };

/// Halved so often, an output leaves one tile for each thread block.
inline constexpr int kMostHalvings = 4;

/// From one row of a tile in shared memory to the next. The padding spreads what a warp reads
/// together over the banks. Without tensor cores, float64 is bound by arithmetic, and sm_75 has no
/// room for padding.
constexpr int row_bytes(Core core, int size) {
  if (size < 8) return kTile * size + 16;
  return kTile * size + (core == Core::kFma ? 0 : 32);
}
constexpr int stage_bytes(Core core, int size) { return 2 * kBlock * row_bytes(core, size); }

/// A float32 is the sum of three bfloat16, unless it is tiny.
inline constexpr int kSplitPlanes = 3;
/// Rows that lie together in each plane, as the tensor cores read them.
inline constexpr int kRowGroup = 8;

/// Splits the tiles of a float32 matrix that a product may use.
struct Splitting {
  static constexpr const char* kTypeName = "numkiln::tiled::Splitting";

  Operand matrix;
  Int64 block_count;
  /// A tile is used only if its norm passes the threshold with this one.
  double largest_partner;
  double threshold;
  /// The index of the split tiles, entry for entry.
  Block* blocks;
  /// It starts at 0.
  int* tile_count;
  /// (tile, group, plane, row, column).
  void* planes;
};

inline constexpr int kSquareOutputs = 4;

/// Two by two outputs.
struct Square {
  /// Of the first.
  int row;
  int column;
  /// Their numbers, column by column; -1 for one without steps.
  int outputs[kSquareOutputs];
};

/// All squares of a dense product, in patches.
class SquareGrid {
 public:
  explicit SquareGrid(const Tiles& c)
      : patches_((blocks_along(c.rows) + kPatchRows - 1) / kPatchRows),
        columns_((blocks_along(c.columns) + 1) / 2) {}

  [[nodiscard]] int count() const { return patches_ * columns_ * kHeight; }
  /// Of the square that holds an output.
  [[nodiscard]] int place_of(int row, int column) const {
    return (row / kPatchRows * columns_ + column / 2) * kHeight + row % kPatchRows / 2;
  }
  [[nodiscard]] Square square_at(int place, const int (&outputs)[kSquareOutputs]) const {
    return {place / kHeight / columns_ * kPatchRows + place % kHeight * 2,
            place / kHeight % columns_ * 2,
            {outputs[0], outputs[1], outputs[2], outputs[3]}};
  }

 private:
  static constexpr int kHeight = kPatchRows / 2;

  int patches_;
  int columns_;
};

struct HopperMultiplication {
  static constexpr const char* kTypeName = "numkiln::tiled::HopperMultiplication";

  /// Packed tiles as (tiles, rows of all planes, 32), or a dense matrix as (1, rows, columns).
  device::TensorMap a_map;
  device::TensorMap b_map;
  Multiplication work;
  // For `multiply_panels`, with room for its whole grid. `members` is scratch.
  int* members;
  Square* squares;
  int* square_count;
};

/// Stages start at multiples of this.
inline constexpr int kSwizzleAlignment = 1024;

struct HopperLayout {
  int threads;
  int stages;
  int stage_bytes;

  [[nodiscard]] constexpr int shared_bytes() const {
    return stages * stage_bytes + kSwizzleAlignment;
  }
};

/// For float16, one warp copies and two thread blocks share a multiprocessor. Split float32 takes
/// it alone, and the registers of a whole third warpgroup.
constexpr HopperLayout tile_layout(int planes) {
  const int stage_bytes = 2 * kFan * planes * kTileSize * 2;
  return planes == 1 ? HopperLayout{288, 6, stage_bytes} : HopperLayout{384, 4, stage_bytes};
}

inline constexpr int kPanelDepth = 2 * kTile;
/// A stage has two panels of a and one of b.
inline constexpr HopperLayout kPanelLayout{384, 4, 3 * kBlock* kPanelDepth * 2};
inline constexpr int kPanelCluster = 2;
inline constexpr int kSquaringThreads = 1024;

}  // namespace numkiln::tiled
