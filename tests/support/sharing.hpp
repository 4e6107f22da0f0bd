#pragma once

// Ways to share work out: lists of devices, memory limits, and ranks that are threads.

#include <functional>

#include "support/targets.hpp"

namespace numkiln::testing {

struct Way {
  std::string name;
  std::string devices;
  /// Whether the work must be cut up to fit.
  bool is_limited;
};

std::ostream& operator<<(std::ostream& stream, const Way& way);
std::vector<Way> every_way();

class InEachWay : public ::testing::TestWithParam<Way> {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// If the way is limited.
  static void limit_memory(std::int64_t bytes);
  /// Into poisoned results.
  static Execution execution();
  /// The first GPU if the way has one, else the CPU.
  static Device accelerator();
};

/// Runs `work` on so many threads. A message waits until it is received, so a wrong order hangs,
/// which ends as a failure.
void on_ranks(int count, const std::function<void(const mpi::Communicator&)>& work);

/// So many ranks, all on one device.
class OnRanks : public ::testing::TestWithParam<std::tuple<int, std::string>> {
 protected:
  void SetUp() override;

  static int rank_count() { return std::get<0>(GetParam()); }
  static void run(const std::function<void(const mpi::Communicator&)>& work) {
    on_ranks(rank_count(), work);
  }
  static Device device() { return Device::parse(std::get<1>(GetParam())); }
  /// Into poisoned results.
  static Execution execution();
};

/// The rows of a rank. The shares are very unequal, and that of rank 1 is empty if it is not the
/// last.
Array uneven_share(const mpi::Communicator& world, const Array& whole);

}  // namespace numkiln::testing

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define NUMKILN_IN_EACH_WAY(Suite)                                                        \
  using Suite = ::numkiln::testing::InEachWay;                                            \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(::numkiln::testing::every_way()), \
                           [](const auto& test) { return test.param.name; })

#define NUMKILN_ON_RANKS(Suite)                                                            \
  using Suite = ::numkiln::testing::OnRanks;                                               \
  INSTANTIATE_TEST_SUITE_P(                                                                \
      , Suite,                                                                             \
      ::testing::Combine(::testing::Values(1, 2, 3, 7), ::testing::Values("cpu", "cuda")), \
      [](const auto& test) {                                                               \
        return (std::get<1>(test.param) == "cpu" ? "Cpu_" : "Gpu_") +                      \
               std::to_string(std::get<0>(test.param));                                    \
      })
// NOLINTEND(bugprone-macro-parentheses)
