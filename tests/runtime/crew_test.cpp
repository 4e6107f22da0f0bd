#include "runtime/crew.hpp"

#include <thread>

#include "core/arithmetic.hpp"
#include "core/views.hpp"
#include "runtime/memory_limit.hpp"
#include "support/arrays.hpp"
#include "support/sharing.hpp"
#include "workloads/linear_systems.hpp"

namespace numkiln::testing {
namespace {

using ::testing::ElementsAre;

NUMKILN_IN_EACH_WAY(SharedSolves);

TEST(DeviceLists, AreReadFromTextAndBraces) {
  EXPECT_THAT(detail::chosen(DeviceChoice("cuda:1, cpu,cuda")).several,
              ElementsAre(Device::cuda(1), Device::cpu(), Device::cuda(0)));
  EXPECT_THAT(detail::chosen(DeviceChoice({"cpu", "cpu"})).several,
              ElementsAre(Device::cpu(), Device::cpu()));
  EXPECT_EQ(detail::chosen(DeviceChoice(std::vector{Device::cuda(2)})).named, Device::cuda(2));
  for (const char* const wrong : {"", "cpu,", ",cpu", "cpu,auto", "cpu cpu"})
    EXPECT_THAT([&] { DeviceChoice{std::string(wrong)}; },
                fails_with<ArgumentError>("one or more of"));
  EXPECT_THAT([] { DeviceChoice(std::vector<Device>{}); },
              fails_with<ArgumentError>("must not be empty"));
}

TEST(DeviceLists, WhatStaysOnOneDeviceRefusesThem) {
  const Array rows = make_array(DType::kFloat32, {1, 1}, {1});
  EXPECT_THAT([&] { NeighborIndex(rows, {.execution = {.device = "cpu,cpu"}}); },
              fails_with<ArgumentError>("must be one device"));
  EXPECT_THAT([&] { TileMatrix(rows, {.execution = {.device = "cpu,cpu"}}); },
              fails_with<ArgumentError>("must be one device"));
  EXPECT_THAT([&] { knn(rows, {.execution = {.device = "cpu,cuda:99"}}); },
              fails_with<DeviceError>("cuda:99"));
  EXPECT_THAT([&] { solve(rows, rows, {.execution = {.device = "cpu,cuda:99"}}); },
              fails_with<DeviceError>("cuda:99"));
  EXPECT_THAT([&] { knn(rows, {.execution = {.device = "cpu,opencl"}}); },
              fails_with<DeviceError>("does not run on opencl:0"));
}

TEST(MemoryLimit, SizesAreReadAsPeopleWriteThem) {
  EXPECT_EQ(runtime::parse_bytes("4096"), 4096);
  EXPECT_EQ(runtime::parse_bytes("512m"), 512 * kMiB);
  EXPECT_EQ(runtime::parse_bytes(" 1.5 GiB"), 1536 * kMiB);
  EXPECT_EQ(runtime::parse_bytes("2GB"), 2048 * kMiB);
  for (const char* const wrong : {"", "G", "-1G", "1e9", "1,5G", "80%", "nan", "1iB"})
    EXPECT_EQ(runtime::parse_bytes(wrong), std::nullopt) << wrong;
}

TEST(Crew, SharesByCostAndLosesNoRemainder) {
  const Execution execution;
  const runtime::Crew crew("test", execution, std::vector(3, Device::cpu()));
  const auto seconds = [](DeviceKind) { return 1.0; };
  const auto even = [](std::int64_t item) { return static_cast<double>(item); };
  const auto rising = [](std::int64_t item) { return static_cast<double>(item * item); };
  EXPECT_THAT(crew.share_out(10, even, seconds), ElementsAre(0, 3, 7, 10));
  EXPECT_THAT(crew.share_out(1, even, seconds), ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(crew.share_out(0, even, seconds), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(crew.share_out(100, rising, seconds), ElementsAre(0, 58, 82, 100));
}

TEST_P(SharedSolves, EverySystemIsSolved) {
  limit_memory(4 * kMiB);
  for (const std::int64_t batch : {0, 1, 2, 47, 30'011}) {
    const auto systems = workloads::make_systems({DType::kFloat32, batch, 6});
    const Array x = solve(systems.a, systems.b, {.execution = execution()});
    ASSERT_EQ(x.shape(), systems.b.shape());
    EXPECT_LE(workloads::largest_residual(systems, x), workloads::residual_limit(x.dtype()))
        << batch;
  }
}

TEST_P(SharedSolves, ArraysOnADeviceComeBackToIt) {
  const auto systems = workloads::make_systems({DType::kFloat32, 1001, 6});
  const Array x = solve(asarray(systems.a, accelerator()), asarray(systems.b, accelerator()),
                        {.execution = execution()});
  EXPECT_EQ(x.device(), accelerator());
  EXPECT_LE(workloads::largest_residual(systems, asarray(x, Device::cpu())),
            workloads::residual_limit(x.dtype()));
}

TEST_P(SharedSolves, TheFirstSingularSystemIsNamed) {
  limit_memory(4 * kMiB);
  const auto systems = workloads::make_systems({DType::kFloat32, 20'000, 6});
  for (const std::int64_t system : {19'999, 11'000})
    std::fill_n(systems.a.mutable_data<float>() + 36 * system, 36, 0);
  EXPECT_THAT([&] { solve(systems.a, systems.b, {.execution = execution()}); },
              ::testing::Throws<LinAlgError>(::testing::Property(&LinAlgError::system, 11'000)));
}

TEST_P(SharedSolves, ProgressRisesOnTheCallersThreadAndCanCancel) {
  limit_memory(4 * kMiB);
  const auto systems = workloads::make_systems({DType::kFloat32, 50'000, 6});
  std::vector<double> shares;
  Execution observed = execution();
  observed.progress = [&, caller = std::this_thread::get_id()](double share) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    shares.push_back(share);
    return true;
  };
  solve(systems.a, systems.b, {.execution = observed});
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);
  observed.progress = [](double) { return false; };
  EXPECT_THAT([&] { solve(systems.a, systems.b, {.execution = observed}); },
              fails_with<CancelledError>("solve: cancelled"));
}

using GpuMemoryLimit = OnGpu;

TEST_F(GpuMemoryLimit, IsEnforcedAndNamed) {
  runtime::set_memory_limit(4 * kMiB);
  const Array large = poisoned(DType::kUInt8, {5 * kMiB}, Device::cpu());
  EXPECT_THAT([&] { asarray(large, Device::cuda()); },
              fails_with<OutOfMemoryError>("NUMKILN_DEVICE_MEMORY"));
  EXPECT_EQ(asarray(slice(large, 0, 0, kMiB), Device::cuda()).size(), kMiB);
  runtime::set_memory_limit(0);
}

}  // namespace
}  // namespace numkiln::testing
