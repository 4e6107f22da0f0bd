#include "support/targets.hpp"

#include "runtime/cpu/simd.hpp"
#include "runtime/cuda/runtime.hpp"

namespace numkiln::testing {

std::ostream& operator<<(std::ostream& stream, const Target& target) {
  return stream << target.name;
}

std::vector<Target> cpu_targets() {
  std::vector<Target> targets;
  for (std::int64_t sets = HWY_TARGETS; sets != 0; sets &= sets - 1) {
    targets.push_back({hwy::TargetName(sets & -sets), Device::cpu(), sets & -sets});
  }
  return targets;
}

std::vector<Target> cpu_and_cuda_targets() {
  std::vector<Target> targets = cpu_targets();
  targets.push_back({"Gpu", Device::cuda()});
  return targets;
}

std::vector<Target> opencl_targets() {
  return {{"OpenCl0", Device::opencl(0)}, {"OpenCl1", Device::opencl(1)}};
}

std::vector<Target> every_target() {
  std::vector<Target> targets = cpu_and_cuda_targets();
  for (const Target& target : opencl_targets()) targets.push_back(target);
  return targets;
}

std::string why_no_gpu() { return cuda::inventory().why_none; }

void OnGpu::SetUp() {
  if (!why_no_gpu().empty()) GTEST_SKIP() << why_no_gpu();
}

void TargetTest::select(const Target& target) {
  device_ = target.device;
  if (target.device != Device::cpu()) {
    try {
      name_of(target.device);
    } catch (const DeviceError& absent) {
      GTEST_SKIP() << absent.what();
    }
    return;
  }
  if ((hwy::SupportedTargets() & target.instruction_set) == 0) {
    GTEST_SKIP() << "this processor lacks " << target.name;
  }
  hwy::SetSupportedTargetsForTest(target.instruction_set);
}

void TargetTest::TearDown() { hwy::SetSupportedTargetsForTest(0); }

}  // namespace numkiln::testing
