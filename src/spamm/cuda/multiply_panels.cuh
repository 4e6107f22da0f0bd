#pragma once

// Dense float16 on sm_90a. Outputs on their own would be bound by the second cache, so a cluster of
// two thread blocks takes a square of four, and loads each panel of a and b once for two of them.
//
// A thread block has a column of the square, and each of its warpgroups an output. A stage is 64
// deep; an output multiplies all of it if a step lies in it. Clusters stay and take square after
// square, so that the next panels load while the last sums are stored. Meanwhile, spare warps write
// the outputs that are zero.

#include "spamm/cuda/warpgroups.cuh"

namespace numkiln::tiled {

inline constexpr int kRowBytes = kPanelDepth * 2;
inline constexpr int kGroupBytes = kRowGroup * kRowBytes;
inline constexpr int kPanelBytes = kBlock * kRowBytes;
inline constexpr int kStageBytes = kPanelLayout.stage_bytes;
inline constexpr int kNoMore = 0x7FFFFFFF;

/// The note has a bit for each output of the square that uses the stage.
using PanelPipeline = Pipeline<kPanelLayout.stages, kPanelCluster>;
inline constexpr unsigned kEndsSquare = 1U << kSquareOutputs;

__forceinline__ int own_column() { return blockIdx.x % kPanelCluster; }

/// One that the square lacks has no steps.
__forceinline__ Output output_of(const Multiplication& work, int number) {
  return number >= 0 ? work.outputs[number] : Output{};
}

template <class Visit>
__forceinline__ void for_each_own_square(const HopperMultiplication& maps, const Visit& visit) {
  const int count = *maps.square_count;
  for (int at = blockIdx.x / kPanelCluster; at < count; at += gridDim.x / kPanelCluster) {
    visit(maps.squares[at]);
  }
}

/// The panels that one output still needs. The lanes hold those of its next 32 steps.
class PanelQueue {
 public:
  /// So many panels have at most 32 steps.
  static constexpr int kWindow = kWarpSize * kTile / kPanelDepth;

  __forceinline__ PanelQueue(const Multiplication& work, const Output& output)
      : steps_(work.steps + output.first_step),
        left_(output.step_count),
        first_block_(output.row * work.a.index.block_columns) {
    look_up();
  }

  /// kNoMore at the end.
  __forceinline__ int front() const { return __shfl_sync(kWholeWarp, own(), 0); }
  __forceinline__ bool is_empty() const { return left_ == 0; }

  /// Takes the panels of the window from `first` on, and returns a bit for each.
  __forceinline__ unsigned take(int first) {
    const bool is_taken = own() - first < kWindow;
    const int count = __popc(__ballot_sync(kWholeWarp, is_taken));
    const unsigned panels = __reduce_or_sync(kWholeWarp, is_taken ? 1U << (own() - first) : 0);
    steps_ += count;
    left_ -= count;
    look_up();
    return panels;
  }

 private:
  /// Nothing here uses what it loads, so the four queues of a square wait for memory together.
  __forceinline__ void look_up() {
    if (lane_index() < left_) step_ = steps_[lane_index()];
  }

  __forceinline__ int own() const {
    const int inner = (step_.a_block - first_block_) * kBlock + step_.depth * kTile;
    return lane_index() < left_ ? inner / kPanelDepth : kNoMore;
  }

  const Step* steps_;
  int left_;
  int first_block_;
  Step step_{};
};

/// By one thread of each block: its column of b, and for both blocks the row of a of that number.
__forceinline__ void fetch_panel(const HopperMultiplication& maps, const Square& square, int inner,
                                 unsigned note, unsigned to, PanelPipeline& pipeline,
                                 const PanelPipeline::Turn& turn) {
  const unsigned rows = (note | note >> 2) & 3;
  const bool uses_b = (note >> 2 * own_column() & 3) != 0;
  Barrier& filled = pipeline.fill(turn, note, (__popc(rows) + uses_b) * kPanelBytes);
  if (has_tile(rows, own_column())) {
    copy_box_to_pair(to + own_column() * kPanelBytes, maps.a_map,
                     {inner, (square.row + own_column()) * kBlock, 0}, filled);
  }
  if (!uses_b) return;
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    copy_box(to + 2 * kPanelBytes + half * (kPanelBytes / 2), maps.b_map,
             {(square.column + own_column()) * kBlock + half * kPanelDepth, inner, 0}, filled);
  }
}

/// By one warp. Both thread blocks merge the same four lists, and so agree on every stage.
__forceinline__ void fetch_square(const HopperMultiplication& maps, const Square square,
                                  unsigned stages, PanelPipeline& pipeline,
                                  PanelPipeline::Turn& turn) {
  const Multiplication& work = maps.work;
  Output outputs[kSquareOutputs];
#pragma unroll
  for (int member = 0; member < kSquareOutputs; ++member)
    outputs[member] = output_of(work, square.outputs[member]);
  PanelQueue queues[kSquareOutputs] = {
      {work, outputs[0]}, {work, outputs[1]}, {work, outputs[2]}, {work, outputs[3]}};
  for (bool is_last = false; !is_last;) {
    int first = kNoMore;
#pragma unroll
    for (const PanelQueue& queue : queues) first = min(first, queue.front());
    // A lane stands for a panel of the window.
    unsigned users = 0;
    is_last = true;
#pragma unroll
    for (int member = 0; member < kSquareOutputs; ++member) {
      users |= (queues[member].take(first) >> lane_index() & 1) << member;
      is_last = is_last && queues[member].is_empty();
    }
#pragma unroll 1
    for (unsigned panels = __ballot_sync(kWholeWarp, users != 0); panels != 0; turn.advance()) {
      const int panel = __ffs(panels) - 1;
      panels &= panels - 1;
      if (lane_index() == panel) {
        fetch_panel(maps, square, (first + panel) * kPanelDepth,
                    users | (is_last && panels == 0 ? kEndsSquare : 0),
                    stages + turn.stage * kStageBytes, pipeline, turn);
      }
      __syncwarp();
    }
  }
}

__forceinline__ void multiply_panel(WarpgroupSums (&sums)[2], UInt64 a, UInt64 b) {
  pin(sums[0]);
  pin(sums[1]);
  open_products();
#pragma unroll
  for (int depth = 0; depth < kPanelDepth; depth += kDepthOfProduct) {
#pragma unroll
    for (int part = 0; part < 2; ++part) {
      start_product<true>(sums[part], a + (part * kPanelBytes / 2 + depth * 2) / 16,
                          b + depth * kRowBytes / 16, true);
    }
  }
  commit_products();
  await_products<0>();
  pin(sums[0]);
  pin(sums[1]);
}

/// A warp's 16 rows of the upper (0) or lower (1) half of an output. They pass through shared
/// memory, so that whole rows are written.
__forceinline__ void store_half(const Tiles& c, const Output& output, int part,
                                const WarpgroupSums& sums) {
  constexpr int kRows = 16;
  constexpr int kRun = 8;
  __shared__ __align__(16) T staged[kWarps][kRows][kBlock];
  // The rows of a column lie in different banks.
  const auto place = [&](int row, int column) {
    return &staged[warp_index()][row][column ^ row % kRun * kRun];
  };
  const int top = part * kBlock / 2 + warp_index() % 4 * kRows;
  // A tile for which no product passed is zero, whatever was computed beside the others.
  const unsigned kept = output.tiles >> top / kTile * kFan;
  __syncwarp();
#pragma unroll
  for (int at = 0; at < 64; at += 2) {
    unsigned pair;
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(sums[at]), "f"(sums[at + 1]));
    *reinterpret_cast<unsigned*>(
        place(lane_index() / 4 + at % 4 * 4, at / 4 * kRun + lane_index() % 4 * 2)) =
        has_tile(kept, at / 16) ? pair : 0;
  }
  __syncwarp();
  store_rows(c, output, top, kRows, [&]<class Run>(int row, int column, Run& run) {
    run = *reinterpret_cast<const Run*>(place(row, column));
  });
}

__forceinline__ void multiply_squares(const HopperMultiplication& maps, unsigned stages,
                                      PanelPipeline& pipeline) {
  const int row = warpgroup_index();
  const int member = 2 * own_column() + row;
  const UInt64 a = describe_operand(stages + row * kPanelBytes, kRowBytes, kGroupBytes, 0);
  const UInt64 b =
      describe_operand(stages + 2 * kPanelBytes, kRowBytes, kGroupBytes, kPanelBytes / 2);
  PanelPipeline::Turn turn;
  for_each_own_square(maps, [&](const Square& square) {
    const Output output = output_of(maps.work, square.outputs[member]);
    WarpgroupSums sums[2] = {};
#pragma unroll 1
    for (unsigned note = 0; (note & kEndsSquare) == 0; pipeline.release(turn)) {
      note = pipeline.take(turn);
      const int offset = turn.stage * (kStageBytes / 16);
      if (has_tile(note, member)) multiply_panel(sums, a + offset, b + offset);
    }
    if (output.step_count == 0) return;
    store_half(maps.work.c, output, 0, sums[0]);
    store_half(maps.work.c, output, 1, sums[1]);
  });
}

__forceinline__ void write_zero_outputs(const Multiplication& work) {
  constexpr int kSpareWarps = kWarpgroup / kWarpSize - 1;
  for (Int64 at = blockIdx.x * kSpareWarps + warp_index() - kWarps - 1; at < work.output_count;
       at += gridDim.x * kSpareWarps) {
    const Output output = work.outputs[at];
    if (output.step_count == 0) write_zeros(work.c, output, 0, kBlock);
  }
}

}  // namespace numkiln::tiled

extern "C" __global__ void __cluster_dims__(numkiln::tiled::kPanelCluster)
    __launch_bounds__(numkiln::tiled::kPanelLayout.threads, 1)
        multiply_panels(const __grid_constant__ numkiln::tiled::HopperMultiplication maps) {
  using namespace numkiln::tiled;
  __shared__ PanelPipeline pipeline;
  const unsigned stages = pipeline.initialise();
  if (threadIdx.x < kThreads) {
    claim_registers<kSummingRegisters>();
    multiply_squares(maps, stages, pipeline);
  } else {
    yield_registers<kCopyingRegisters>();
    if (warp_index() > kWarps) return write_zero_outputs(maps.work);
    PanelPipeline::Turn turn;
    for_each_own_square(
        maps, [&](const Square& square) { fetch_square(maps, square, stages, pipeline, turn); });
    pipeline.drain(turn);
  }
}
