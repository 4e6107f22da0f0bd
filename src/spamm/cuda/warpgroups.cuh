#pragma once

// What the kernels for sm_90a share: two warpgroups multiply from stages in shared memory, which
// one more warp has the copy engine fill.

#include "spamm/cuda/hopper.cuh"
#include "spamm/cuda/outputs.cuh"

namespace numkiln::tiled {

inline constexpr int kWarpgroup = 128;
inline constexpr int kDepthOfProduct = 16;
// Of each thread, in a thread block of three warpgroups.
inline constexpr int kCopyingRegisters = 56;
inline constexpr int kSummingRegisters = 224;

/// The shuffle tells the compiler that the whole warp has one value.
__forceinline__ int warpgroup_index() {
  return __shfl_sync(kWholeWarp, threadIdx.x / kWarpgroup, 0);
}

/// A note tells the warpgroups what a stage holds. The thread blocks of a cluster fill each other's
/// stages, so one is empty only when all have released it.
template <int Stages, int Cluster = 1>
struct Pipeline {
  Barrier filled[Stages];
  Barrier emptied[Stages];
  unsigned notes[Stages];

  /// By the whole thread block. Returns the address of the first stage.
  __forceinline__ unsigned initialise() {
    extern __shared__ char memory[];
    if (threadIdx.x < Stages) {
      filled[threadIdx.x].initialise(1);
      emptied[threadIdx.x].initialise(Cluster * kWarps);
    }
    Cluster > 1 ? synchronise_cluster() : __syncthreads();
    return (shared_address(memory) + kSwizzleAlignment - 1) & ~(kSwizzleAlignment - 1U);
  }

  /// A place in the round of stages.
  struct Turn {
    int stage = 0;
    int parity = 0;

    __forceinline__ void advance() {
      if (++stage < Stages) return;
      stage = 0;
      parity ^= 1;
    }
  };

  /// By one thread, which then starts copies of so many bytes that signal the barrier.
  __forceinline__ Barrier& fill(const Turn& turn, unsigned note, int bytes) {
    emptied[turn.stage].wait(turn.parity ^ 1);
    notes[turn.stage] = note;
    filled[turn.stage].arrive_and_expect(bytes);
    return filled[turn.stage];
  }

  /// After the last `fill`. It keeps the thread block alive while others may still signal it.
  __forceinline__ void drain(Turn turn) {
    for (int left = Stages; left > 0; --left, turn.advance())
      emptied[turn.stage].wait(turn.parity ^ 1);
  }

  // By the warpgroups.

  /// Only the lane that will release the stage reads its note.
  __forceinline__ unsigned take(const Turn& turn) {
    filled[turn.stage].wait(turn.parity);
    return __shfl_sync(kWholeWarp, lane_index() == 0 ? notes[turn.stage] : 0, 0);
  }
  __forceinline__ void release(Turn& turn) {
    __syncwarp();
    if (lane_index() == 0) {
      emptied[turn.stage].arrive();
#pragma unroll
      for (int other = 1; other < Cluster; ++other)
        emptied[turn.stage].arrive_in((blockIdx.x + other) % Cluster);
    }
    turn.advance();
  }
};

}  // namespace numkiln::tiled
