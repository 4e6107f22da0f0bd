#include "core/views.hpp"
#include "runtime/opencl/generated_kernels.hpp"
#include "runtime/transfer.hpp"
#include "support/arrays.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

NUMKILN_ON(OpenClArrays, opencl_targets);

TEST_P(OpenClArrays, TravelInAnyLayout) {
  workloads::Random random(1);
  const Array host = uniform_array(DType::kComplex64, {5, 7, 3}, -1, 1, random);
  for (int round = 0; round < 20; ++round) {
    EXPECT_TRUE(identical(asarray(scramble(host, Device::cpu(), random).view, device()), host));
    const auto [view, whole] =
        scramble(poisoned(host.dtype(), host.shape(), Device::cpu()), device(), random);
    runtime::transfer(scramble(host, device(), random).view, view, nullptr);
    EXPECT_TRUE(identical(view, host));
    EXPECT_EQ(std::ranges::count_if(values_of(whole), is_nan), whole.size() - host.size());
  }
  EXPECT_EQ(asarray(asarray(Array(), device()), Device::cpu()).size(), 0);
}

TEST_P(OpenClArrays, ReachEveryOtherDevice) {
  const Array resident = make_array(DType::kInt16, {3}, {1, 2, 3}, device());
  for (const Device other : devices())
    EXPECT_TRUE(identical(asarray(asarray(resident, other), device()), resident));
}

TEST_P(OpenClArrays, HaveNoAddress) {
  float value = 0;
  const Array resident = asarray(Array::borrow(&value, {1}), device());
  EXPECT_THAT([&] { return resident.data(); }, fails_with<DeviceError>("has no address"));
  EXPECT_THAT([&] { Array::borrow(&value, {1}, {.device = device()}); },
              fails_with<DeviceError>("no address to borrow"));
  EXPECT_TRUE(may_share_memory(resident, resident));
  EXPECT_FALSE(may_share_memory(resident, runtime::copy_to(resident, device(), nullptr)));
}

TEST_P(OpenClArrays, RunningOutOfMemoryLeavesTheDeviceUsable) {
  const Array one = make_array(DType::kFloat32, {1}, {1}, device());
  EXPECT_THROW(evaluate("-x", {{"x", broadcast_to(one, {std::int64_t{1} << 40})}}),
               OutOfMemoryError);
  EXPECT_EQ(integers_of(evaluate("-x", {{"x", one}}))[0], -1);
}

TEST(OpenClCache, TheKeyChangesWithAllThatTheBinaryDependsOn) {
  const runtime::GeneratedKernel kernel{"KERNEL void generated() {}", false};
  const std::string key = opencl::cache_key(kernel, {});
  EXPECT_NE(key, opencl::cache_key({"KERNEL void generated() {;}", false}, {}));
  EXPECT_THAT(key, ::testing::HasSubstr("FP_CONTRACT OFF"));
  for (const auto text : {&opencl::Properties::name, &opencl::Properties::version,
                          &opencl::Properties::driver_version}) {
    opencl::Properties other;
    other.*text = "new";
    EXPECT_NE(key, opencl::cache_key(kernel, other));
  }
}

TEST(OpenClDevices, AnAbsentOneIsNamed) {
  EXPECT_EQ(to_string(Device::parse("opencl")), "opencl:0");
  EXPECT_THAT([] { evaluate("1", {}, {.execution = {.device = "opencl:99"}}); },
              fails_with<DeviceError>("opencl:99 is not available: "));
}

}  // namespace
}  // namespace numkiln::testing
