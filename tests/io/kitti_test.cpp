#include "io/file_test.hpp"

namespace numkiln::testing {
namespace {

using Kitti = FileTest;

TEST_F(Kitti, GivesThePointsOrTheirIntensity) {
  const std::string scan = little(1.5F, -2.F, 3.F, 0.25F, -4.F, 5.F, -6.F, 0.F);
  expect_same("000000.bin", {scan}, make_array(DType::kFloat32, {2, 3}, {1.5, -2, 3, -4, 5, -6}));
  expect_same("000000.bin", {scan}, make_array(DType::kFloat32, {2, 1}, {0.25, 0}), {"intensity"});
}

TEST_F(Kitti, OtherLayoutsAreRefused) {
  const std::string five = little(1.F, 2.F, -3.F, 40.F, 5.F);
  expect_refused("a.bin", {{five, "20 bytes are no whole number of points"},
                           {five + five + five + five, "point 1 has an intensity of -3"},
                           {little(1, 2, 3, 4), "point 0 has a coordinate"},
                           {"1.5\n2.5\n3.5\n4.5\n", "no KITTI scan"},
                           {little(0.7, 0.2, 0.1, 0.5), "no KITTI scan"}});
}

}  // namespace
}  // namespace numkiln::testing
