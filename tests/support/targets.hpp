#pragma once

// Runs a test once for each instruction set that the build has kernels for, and on the GPU.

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
  /// Highway's bit for an instruction set; 0 for the GPU.
  std::int64_t instruction_set = 0;
};

std::ostream& operator<<(std::ostream& stream, const Target& target);

std::vector<Target> all_targets();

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

}  // namespace numkiln::testing

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define NUMKILN_ON_EACH_TARGET(Suite)                                                       \
  using Suite = ::numkiln::testing::OnEachTarget;                                           \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(::numkiln::testing::all_targets()), \
                           [](const auto& test) { return test.param.name; })

#define NUMKILN_ON_EACH_TARGET_AND_TYPE(Suite)                                   \
  using Suite = ::numkiln::testing::OnEachTargetAndType;                         \
  INSTANTIATE_TEST_SUITE_P(                                                      \
      , Suite,                                                                   \
      ::testing::Combine(::testing::ValuesIn(::numkiln::testing::all_targets()), \
                         ::testing::ValuesIn(::numkiln::testing::kSolverTypes)), \
      [](const auto& test) {                                                     \
        return std::get<0>(test.param).name + "_" +                              \
               std::string(::numkiln::name_of(std::get<1>(test.param)));         \
      })
// NOLINTEND(bugprone-macro-parentheses)
