#include "linalg/cuda/plan.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "linalg/cuda/constants.hpp"
#include "linalg/cuda/workspaces.hpp"
#include "runtime/cuda/context.hpp"
#include "runtime/memory_limit.hpp"

namespace numkiln::linalg {
namespace {

using device::kWarpSize;

constexpr int kMostTeamColumns = 8;
/// Taller matrices share one kernel for least squares, unless their columns are held in registers.
constexpr int kMostFixedRows = 64;
/// CUDA's limit on the shared memory that a kernel declares.
constexpr std::int64_t kMaxStaticSharedBytes = 48 * kKiB;
/// Enough to fill a card with systems of order 256.
constexpr std::int64_t kMemoryPerScratchByte = 64;

/// An upper bound on the tiles of one system, padding included.
std::int64_t shared_bytes_per_system(const Problem& problem, const WarpTuning& tuning) {
  const Systems& systems = problem.systems;
  const std::int64_t rows = systems.rows;
  const std::int64_t size = size_of(problem.dtype);
  const std::int64_t indices = 2 * rows * size_of(DType::kInt32) + 32;
  if (tuning.lanes == 1) {
    const std::int64_t fit = problem.task.method == Method::kQr ? systems.order * size + 16 : 0;
    return rows * (systems.order + block_width(systems, kMostTileColumns)) * size + 32 + indices +
           fit;
  }
  // The divisors take the room of two more columns.
  return rows * ((systems.order + 3) * size + 32) + 80 + indices;
}

/// What block_per_system declares, at most.
std::int64_t own_shared_bytes(const BlockTuning& tuning, std::int64_t element_size) {
  return 2 * (tuning.warps + 1) * (tuning.panel * element_size + 16) + 32 * tuning.panel +
         4 * tuning.slab;
}

/// For a kernel whose blocks work in `bytes` of shared memory or of scratch.
Plan with_workspace(cuda::Kernel<Systems> kernel, cuda::Grid grid, std::int64_t bytes,
                    bool in_shared_memory, std::int64_t resident_blocks,
                    const cuda::Properties& gpu) {
  if (in_shared_memory) {
    grid.shared_bytes = static_cast<int>(bytes);
    return {std::move(kernel), grid};
  }
  const std::int64_t blocks_that_fit =
      runtime::scratch_bytes(gpu.memory_bytes / kMemoryPerScratchByte) /
      std::max<std::int64_t>(bytes, 1);
  grid.blocks =
      std::min(grid.blocks,
               std::clamp<std::int64_t>(blocks_that_fit, 1, resident_blocks * gpu.multiprocessors));
  return {std::move(kernel), grid, grid.blocks * bytes};
}

/// A lane's share of a column, if the registers of `threads` hold that twice; else 0.
int held_chunks(const TeamWorkspace& layout, const TeamTuning& tuning, int threads) {
  constexpr int kMostChunks = 16;
  constexpr int kRegistersBeside = 64;
  const std::int64_t chunks = ceil_div(layout.rows * layout.element_size, 16 * tuning.crew_lanes);
  const bool fits = chunks <= kMostChunks &&
                    threads * (8 * chunks + kRegistersBeside) <= device::kRegistersOfMultiprocessor;
  return fits && tuning.holds_shares ? static_cast<int>(chunks) : 0;
}

}  // namespace

Plan plan_launch(const Problem& problem, const cuda::Properties& gpu, const WarpTuning& tuning) {
  const Systems& systems = problem.systems;
  const int systems_per_warp = kWarpSize / tuning.lanes * tuning.tiles_per_warp;
  const std::int64_t warps_that_fit =
      kMaxStaticSharedBytes / (systems_per_warp * shared_bytes_per_system(problem, tuning));
  const auto warps =
      static_cast<int>(std::clamp<std::int64_t>(warps_that_fit, 1, tuning.warps_per_block));
  const cuda::Grid grid{ceil_div(systems.count, std::int64_t{warps} * systems_per_warp),
                        warps * kWarpSize};
  // The caps were measured on Hopper.
  const bool is_capped = gpu.capability / 10 == 9;
  const int columns = block_width(systems, kMostTileColumns);
  std::vector<cuda::Constant> constants =
      constants_for(problem, columns, tile_layouts(problem, columns),
                    {{"kRows", systems.rows},
                     {"kOrder", systems.order},
                     {"kWarps", warps},
                     {"kMinBlocks", is_capped ? std::max(tuning.resident_warps / warps, 1) : 1},
                     {"kLanes", tuning.lanes},
                     {"kMostWholeRows", tuning.most_whole_rows},
                     {"kPrefetches", tuning.prefetches ? 1 : 0},
                     {"kTilesPerWarp", tuning.tiles_per_warp}});
  if (tuning.lanes > 1) {
    return {{"linalg/cuda/lane_per_row.cuh", "lane_per_row", std::move(constants)}, grid};
  }
  return {{"linalg/cuda/thread_per_system.cuh", "thread_per_system", std::move(constants)}, grid};
}

Plan plan_launch(const Problem& problem, const cuda::Properties& gpu, const BlockTuning& tuning) {
  const Systems& systems = problem.systems;
  const int columns = block_width(systems, tuning.most_columns);
  const std::int64_t size = size_of(problem.dtype);
  const std::int64_t room = gpu.shared_bytes_per_block - own_shared_bytes(tuning, size);
  BlockWorkspace layout{systems.rows, systems.order, columns, size, tuning.panel};
  layout.is_shared = tuning.prefers_shared_memory && layout.bytes() <= room;
  const auto slab = SlabWorkspace::of(layout, tuning.slab, problem.task.factors);
  const bool has_slab = !layout.is_shared && slab.bytes() <= room;
  if (has_slab) layout.unit = tuning.slab;
  const int threads = tuning.warps * kWarpSize;
  const auto slots = static_cast<int>(
      std::clamp<std::int64_t>(ceil_div(systems.rows, kWarpSize), 1, tuning.panel_slots));
  return with_workspace(
      {"linalg/cuda/block_per_system.cuh", "block_per_system",
       constants_for(problem, columns, block_layouts(problem),
                     {{"kWarps", tuning.warps},
                      {"kMinBlocks", tuning.resident_blocks},
                      {"kPanel", tuning.panel},
                      {"kSlab", has_slab ? tuning.slab : 0},
                      {"kSharedPitch", layout.is_shared ? static_cast<int>(layout.pitch()) : 0},
                      {"kPanelSlots", slots},
                      {"kHasTallPanels", systems.rows > slots * kWarpSize ? 1 : 0},
                      {"kHasMoreRows", systems.rows > threads ? 1 : 0}})},
      {systems.count, threads, has_slab ? static_cast<int>(slab.bytes()) : 0}, layout.bytes(),
      layout.is_shared, tuning.resident_blocks, gpu);
}

Plan plan_launch(const Problem& problem, const cuda::Properties& gpu, const TeamTuning& tuning) {
  constexpr int kThreadsOfSmallTeams = 64;
  constexpr std::int64_t kResidentThreads = 1024;
  const Systems& systems = problem.systems;
  const int columns = block_width(systems, kMostTeamColumns);
  const TeamWorkspace layout{systems.rows, systems.order, columns, size_of(problem.dtype)};
  const bool has_room =
      kThreadsOfSmallTeams / tuning.members * layout.bytes() <= kMaxStaticSharedBytes;
  const int teams = std::max((has_room ? kThreadsOfSmallTeams : kWarpSize) / tuning.members, 1);
  const int threads = teams * tuning.members;
  const std::int64_t bytes = teams * layout.bytes();
  const int room = gpu.shared_bytes_per_block;
  const bool in_shared_memory = bytes <= room;
  const int held = held_chunks(layout, tuning, threads);
  // Longer columns need the first cache for their second reading.
  const bool is_split =
      !in_shared_memory && teams == 1 && held > 0 && layout.spilled_from(room) < systems.order;
  const bool is_fixed = tuning.holds_columns || systems.rows <= kMostFixedRows;
  return with_workspace({"linalg/cuda/team_per_system.cuh", "team_per_system",
                         constants_for(problem, columns, plain_layouts(systems),
                                       {{"kRows", is_fixed ? systems.rows : 0},
                                        {"kOrder", is_fixed ? systems.order : 0},
                                        {"kTeams", teams},
                                        {"kMembers", tuning.members},
                                        {"kCrewLanes", tuning.crew_lanes},
                                        {"kHoldsColumns", tuning.holds_columns ? 1 : 0},
                                        {"kHeldChunks", held},
                                        {"kRoomForEnd", is_split ? room : 0},
                                        {"kInSharedMemory", in_shared_memory ? 1 : 0}})},
                        {ceil_div(systems.count, teams), threads, is_split ? room : 0},
                        is_split ? layout.spilled_from(room) * layout.column_bytes() : bytes,
                        in_shared_memory, is_split ? 1 : kResidentThreads / threads, gpu);
}

Plan plan_launch(const Problem& problem, const cuda::Properties& gpu) {
  return std::visit([&](const auto& tuning) { return plan_launch(problem, gpu, tuning); },
                    tuning_for(problem));
}

void run_on_cuda(cuda::Context& context, const Problem& problem, const Plan& plan) {
  Systems systems = problem.systems;
  Array scratch;
  if (plan.scratch_bytes > 0) {
    scratch = context.allocate(DType::kUInt8, {plan.scratch_bytes});
    systems.scratch = scratch.mutable_data();
  }
  context.launch(plan.kernel, plan.grid, systems);
}

void run_on_cuda(cuda::Context& context, const Problem& problem) {
  run_on_cuda(context, problem, plan_launch(problem, context.properties()));
}

}  // namespace numkiln::linalg
