// Every kernel compiles without a warning at its boundary shapes, and every plan stays in bounds.

#include "core/arithmetic.hpp"
#include "neighbors/cuda/kernels.hpp"
#include "neighbors/cuda/plan.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "support/kernels.hpp"

namespace numkiln::testing {
namespace {

using namespace neighbors;

struct Build {
  Space space;
  ListKind list;
  const cuda::Properties& gpu;
};

const std::vector<Build> kBuilds{
    {{DType::kFloat32, 3}, ListKind::kRegisters, kHopper},
    {{DType::kFloat64, 1, Metric::kChebyshev, {1}}, ListKind::kShared, kTuring},
    {{DType::kFloat64, 16, Metric::kManhattan}, ListKind::kGlobal, kHopper},
    {{DType::kFloat32, 17, Metric::kCosine}, ListKind::kCountOnly, kTuring},
    {{DType::kFloat32, 128}, ListKind::kRegisters, kHopper},
    {{DType::kFloat64, 129}, ListKind::kShared, kTuring}};

TEST(NeighborKernels, CompileCleanly) {
  cpu::run_tasks(std::ssize(kBuilds), [](std::int64_t index) {
    const auto& [space, list, gpu] = kBuilds[index];
    const bool even = index % 2 == 0;
    const Minima scores = space.dimension > 32 ? Minima::kTwoScores : Minima::kScores;
    for (const cuda::KernelSpec& spec :
         {prepare_rows_kernel(space).spec, split_keys_kernel(space).spec,
          build_chunks_kernel(space).spec, bound_nodes_kernel(space).spec,
          search_tree_kernel(space, list, even ? 3 : kMostLevels, even).spec,
          find_frame_kernel(space).spec, round_rows_kernel(space).spec,
          least_scores_kernel(space, index == 3 ? 1 : 1000, scores).kernel.spec,
          least_keys_kernel(space, 1, nullptr).kernel.spec,
          least_keys_kernel(space, index == 3 ? 32 : 1000, nullptr).kernel.spec,
          search_groups_kernel(space, list, even ? Minima::kKeys : Minima::kNone, nullptr).spec,
          search_groups_kernel(space, list, scores, nullptr).spec}) {
      expect_clean(spec, gpu);
    }
  });
}

TEST(NeighborPlans, ScratchAndGridsAreBounded) {
  for (const Int64 cloud : {Int64{1}, Int64{5000}, Int64{1} << 24, Int64{kNobody} - 1}) {
    for (const Int64 queries : {Int64{1}, Int64{1000}, Int64{1} << 33}) {
      for (const Int64 k : {1, 32, 33, 500, 1'000'000}) {
        const PointSet points{{DType::kFloat64, 3}, {}, {nullptr, cloud, 1}, cloud};
        Search search{{}, {nullptr, queries, 1}, queries};
        search.request.end = queries;
        search.request.k = k;
        const AnswerPlan answers = plan_answers(points, search.request, kTuring);
        EXPECT_GE(answers.grid.blocks * kWarpsInSmallBlock * answers.queries_per_warp, queries);
        EXPECT_LT(answers.grid.blocks, Int64{1} << 31);
        EXPECT_LE(answers.grid.shared_bytes, kTuring.shared_bytes_per_block);
        EXPECT_LE(answers.list_bytes, 256 * kMiB);
        if (answers.list != ListKind::kRegisters) {
          EXPECT_GT(answers.list_capacity, std::min(k, cloud) + device::kWarpSize);
        }
        for (const Int64 likely : {0, 1, 40}) {
          search.likely = likely;
          const ScanPlan scan = plan_scan(points, search, true);
          for (const Pass& pass : {scan.filter, scan.keys}) {
            if (pass.minima == Minima::kNone) continue;
            EXPECT_GE(pass.row_length << pass.group_shift, cloud);
            EXPECT_LE((scan.queries_per_part - 128) * pass.bytes_per_query, 256 * kMiB);
          }
        }
      }
    }
  }
}

TEST(NeighborPlans, SortsReachTheChunksAndLevelsTheRoot) {
  EXPECT_EQ(sort_shifts(kChunk), std::vector<int>{});
  EXPECT_EQ(sort_shifts(kChunk + 1), std::vector{11});
  EXPECT_EQ(sort_shifts(1'000'000), (std::vector{20, 16, 13}));
  EXPECT_EQ(tree_levels(kChunk), 1);
  EXPECT_EQ(tree_levels(kChunk + 1), 2);
  EXPECT_EQ(tree_levels(kNobody), kMostLevels);
}

}  // namespace
}  // namespace numkiln::testing
