// Small inputs that other libraries get wrong.

#include <cmath>
#include <numeric>

#include "neighbors/reference.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

NUMKILN_ON(NeighborCases, cpu_and_cuda_targets);

void expect_indices(const Scene& scene, Device device, std::int64_t k,
                    const std::vector<std::int64_t>& expected) {
  for (const auto method : {NeighborMethod::kAuto, NeighborMethod::kScan, NeighborMethod::kTree}) {
    EXPECT_EQ(indices_of(scene.knn(device, method, k).indices), expected);
  }
}

std::vector<double> counting_to(int count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST_P(NeighborCases, AHugeOffsetDoesNotCancel) {
  Scene scene{DType::kFloat32, 2, {5e5, 4e6 + 3, 5e5, 4e6 + 2, 5e5, 4e6 + 1}};
  std::vector<double>& queries = scene.queries.emplace();
  std::vector<std::int64_t> expected;
  for (int query = 0; query < 32; ++query) {
    queries.insert(queries.end(), {5e5, 4e6});
    expected.insert(expected.end(), {2, 1, 0});
  }
  expect_indices(scene, device(), 3, expected);
}

TEST_P(NeighborCases, Float64IsNotNarrowed) {
  expect_indices({DType::kFloat64, 1, {4000000, 4000000.1}, {{4000000.09}}}, device(), 1, {1});
}

TEST_P(NeighborCases, ManyCopiesOfOnePoint) {
  Scene scene{DType::kFloat32, 3, std::vector<double>(600'000, 1), {{2, 2, 2}}};
  scene.points.insert(scene.points.end(), {2, 2, 2});
  expect_indices(scene, device(), 2, {200'000, 0});

  // Only pruning the ties lets this end soon.
  scene.queries.reset();
  const std::vector<std::int64_t> found =
      indices_of(scene.knn(device(), NeighborMethod::kAuto, 1).indices);
  EXPECT_EQ(found[0], 1);
  EXPECT_THAT(std::span(found).subspan(1), Each(0));
}

TEST_P(NeighborCases, KeysThatAllOverflowAreATie) {
  expect_indices({DType::kFloat32, 1, counting_to(100), {{1e30}}}, device(), 1, {0});
  expect_indices({DType::kFloat64, 1, counting_to(100), {{1e200}}}, device(), 1, {0});
}

TEST_P(NeighborCases, InvalidPointsAreNobodysNeighboursAndHaveNone) {
  Scene scene{DType::kFloat32, 1, counting_to(100), {{41.2}}};
  scene.points.resize(200, kNan);
  expect_indices(scene, device(), 1, {41});
  expect_indices({DType::kFloat64, 1, {kInf, 1, kNan, 2, -kInf}}, device(), 2,
                 {-1, -1, 3, -1, -1, -1, 1, -1, -1, -1});
  expect_indices({DType::kFloat32, 2, {0, 0, 1, 0, 1, 1}, {}, Metric::kCosine}, device(), 2,
                 {-1, -1, 2, -1, 1, -1});
}

TEST_P(NeighborCases, MissingNeighboursAreMinusOneAtInfinity) {
  const Scene two{DType::kFloat32, 1, {0, 3}, {{1}}};
  const Scene none{DType::kFloat32, 1, {}, {{1}}};
  expect_indices(two, device(), 4, {0, 1, -1, -1});
  expect_indices(none, device(), 4, {-1, -1, -1, -1});
  for (const NeighborMethod method : kMethods) {
    EXPECT_THAT(distances_of(two.knn(device(), method, 4).distances),
                ElementsAre(1, 2, kInf, kInf));
    EXPECT_THAT(distances_of(none.knn(device(), method, 4).distances), Each(kInf));
    EXPECT_THAT(indices_of(none.within(device(), method, kInf).offsets), ElementsAre(0, 0));
  }
}

TEST_P(NeighborCases, TheLowestIndexWinsATie) {
  Scene scene{DType::kFloat32, 2, {}, {{3.5, 3.5}}};
  for (const double row : counting_to(8)) {
    for (const double column : counting_to(8))
      scene.points.insert(scene.points.end(), {row, column});
  }
  expect_indices(scene, device(), 2, {27, 28});
}

TEST_P(NeighborCases, KHasNoCap) {
  const std::vector<double> first = counting_to(3000);
  expect_indices({DType::kFloat32, 1, counting_to(5000), {{-1}}}, device(), 3000,
                 {first.begin(), first.end()});
}

TEST_P(NeighborCases, APointSkipsItselfButNotItsDuplicates) {
  expect_indices({DType::kFloat32, 1, {5, 5, 7, 5}}, device(), 3,
                 {1, 3, 2, 0, 3, 2, 0, 1, 3, 0, 1, 2});
}

TEST_P(NeighborCases, TheRadiusItselfIsWithin) {
  for (const DType dtype : kRealTypes) {
    const Scene scene{dtype, 2, {3, 4, 0.1, 0, 0, 5.001, 0, 0}, {{0, 0}}};
    for (const NeighborMethod method : kMethods) {
      EXPECT_THAT(indices_of(scene.within(device(), method, 5).indices), ElementsAre(3, 1, 0));
      EXPECT_THAT(indices_of(scene.within(device(), method, 0.1).indices), ElementsAre(3, 1));
      EXPECT_THAT(indices_of(scene.within(device(), method, 5, 1).indices), ElementsAre(3));
      EXPECT_THAT(indices_of(scene.within(device(), method, 5, 0).offsets), ElementsAre(0, 0));
    }
  }
}

TEST_P(NeighborCases, ABoxWrapsOnlyItsClosedAxes) {
  const Scene scene{DType::kFloat64,    2,         {9, 0, 3, 0, -19.5, 0, 0, 9}, {{0, 0}},
                    Metric::kEuclidean, {10, kInf}};
  for (const NeighborMethod method : kMethods) {
    const Neighbors found = scene.knn(device(), method, 4);
    EXPECT_THAT(indices_of(found.indices), ElementsAre(2, 0, 1, 3));
    EXPECT_THAT(distances_of(found.distances), ElementsAre(0.5, 1, 3, 9));
  }
}

TEST_P(NeighborCases, ABoxCostsNoAccuracy) {
  // Around the origin, and across the place where coordinates wrap.
  for (const double middle : {0.0, 512.0}) {
    Scene open{DType::kFloat32, 1};
    for (const double step : counting_to(41))
      open.points.push_back(middle + 0.01 * (step - 20) * std::abs(step - 20));
    Scene boxed = open;
    boxed.box = {1024};
    for (const NeighborMethod method : kMethods) {
      EXPECT_TRUE(agrees(boxed.knn(device(), method, 5), rank_by_definition(open, 5)));
    }
  }
}

TEST_P(NeighborCases, CosineIgnoresLengthsOfAnySize) {
  const Scene scene{DType::kFloat32, 2, {-1e-44, 0, 0, 3e38, 1e-30, 0}, {{7, 0}}, Metric::kCosine};
  for (const NeighborMethod method : kMethods) {
    const Neighbors found = scene.knn(device(), method, 3);
    EXPECT_THAT(indices_of(found.indices), ElementsAre(2, 1, 0));
    EXPECT_THAT(distances_of(found.distances), ElementsAre(0, 1, 2));
  }
}

}  // namespace
}  // namespace numkiln::testing
