#pragma once

// Runs a test once for each instruction set that the build has kernels for, on the GPU, and for
// the operations that have that back end on OpenCL.

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "numkiln/numkiln.hpp"

namespace numkiln::testing {

struct Target {
  std::string name;
  Device device;
  /// Highway's bit for an instruction set; 0 for another device.
  std::int64_t instruction_set = 0;
};

std::ostream& operator<<(std::ostream& stream, const Target& target);

std::vector<Target> cpu_targets();
std::vector<Target> cpu_and_cuda_targets();
/// The first two devices: beside a GPU, PoCL is the second.
std::vector<Target> opencl_targets();
std::vector<Target> every_target();

/// Why the GPU cannot be used, or "" if it can.
std::string why_no_gpu();

/// Skips itself without a GPU.
class OnGpu : public ::testing::Test {
 protected:
  void SetUp() override;
};

/// Skips itself if this machine lacks the target.
class TargetTest : public ::testing::Test {
 protected:
  void select(const Target& target);
  void TearDown() override;

  [[nodiscard]] Device device() const { return device_; }

 private:
  Device device_;
};

class OnEachTarget : public TargetTest, public ::testing::WithParamInterface<Target> {
 protected:
  void SetUp() override { select(GetParam()); }
};

class OnEachTargetAndType : public TargetTest,
                            public ::testing::WithParamInterface<std::tuple<Target, DType>> {
 protected:
  void SetUp() override { select(std::get<0>(GetParam())); }
  static DType dtype() { return std::get<1>(GetParam()); }
};

inline const std::vector<DType> kSolverTypes{DType::kFloat32, DType::kFloat64, DType::kComplex64,
                                             DType::kComplex128};
inline const std::vector<DType> kComplexTypes{DType::kComplex64, DType::kComplex128};
inline const std::vector<DType> kRealTypes{DType::kFloat32, DType::kFloat64};

}  // namespace numkiln::testing

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define NUMKILN_ON(Suite, targets)                                                      \
  using Suite = ::numkiln::testing::OnEachTarget;                                       \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(::numkiln::testing::targets()), \
                           [](const auto& test) { return test.param.name; })

#define NUMKILN_ON_AND_WITH(Suite, targets, types)                                                \
  using Suite = ::numkiln::testing::OnEachTargetAndType;                                          \
  INSTANTIATE_TEST_SUITE_P(, Suite,                                                               \
                           ::testing::Combine(::testing::ValuesIn(::numkiln::testing::targets()), \
                                              ::testing::ValuesIn(::numkiln::testing::types)),    \
                           [](const auto& test) {                                                 \
                             return std::get<0>(test.param).name + "_" +                          \
                                    std::string(::numkiln::name_of(std::get<1>(test.param)));     \
                           })
// NOLINTEND(bugprone-macro-parentheses)
