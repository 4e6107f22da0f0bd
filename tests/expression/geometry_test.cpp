#include <cmath>

#include "core/shapes.hpp"
#include "core/views.hpp"
#include "support/arrays.hpp"
#include "support/targets.hpp"
#include "support/ulps.hpp"

namespace numkiln::testing {
namespace {

NUMKILN_ON_AND_WITH(Geometry, every_target, kRealTypes);

using Wide = long double;

constexpr Wide kInfinity = std::numeric_limits<Wide>::infinity();

/// The squares of every double fit a long double.
struct Reference {
  Reference(const Array& a, const Array& b) {
    const std::vector<Exact> left = values_of(a);
    const std::vector<Exact> right = values_of(broadcast_to(b, a.shape()));
    const auto dimension = static_cast<std::size_t>(a.shape()[a.rank() - 1]);
    for (std::size_t first = 0; first < left.size(); first += dimension) {
      Wide aa = 0;
      Wide bb = 0;
      Wide ab = 0;
      Wide differences = 0;
      for (std::size_t at = first; at < first + dimension; ++at) {
        aa += std::norm(left[at]);
        bb += std::norm(right[at]);
        ab += left[at].real() * right[at].real();
        differences += std::norm(left[at] - right[at]);
      }
      norms.push_back(std::sqrt(aa));
      distances.push_back(std::sqrt(differences));
      cosines.push_back(ab / std::sqrt(aa) / std::sqrt(bb));
    }
  }

  void check(const Points& a, const Points& b, DType dtype) const {
    const GeometryOptions options{.execution = poisoning()};
    const std::vector<Exact> got_norms = values_of(norm(a, options));
    const std::vector<Exact> got_distances = values_of(distance(a, b, options));
    const std::vector<Exact> got_cosines = values_of(cos_angle(a, b, options));
    ASSERT_EQ(got_cosines.size(), cosines.size());
    for (std::size_t at = 0; at < cosines.size(); ++at) {
      ASSERT_LE(ulps(got_norms[at].real(), norms[at], dtype), 4) << at;
      ASSERT_LE(ulps(got_distances[at].real(), distances[at], dtype), 4) << at;
      // The error of a cosine is absolute.
      ASSERT_LE(ulps(1 + std::abs(got_cosines[at].real() - cosines[at]), 1, dtype), 4) << at;
      ASSERT_LE(std::abs(got_cosines[at].real()), 1) << at;
    }
  }

  std::vector<Wide> norms;
  std::vector<Wide> distances;
  std::vector<Wide> cosines;
};

/// Each point has a size of its own, from subnormal to the largest.
Array points_of_any_size(DType dtype, std::int64_t count, std::int64_t dimension,
                         workloads::Random& random) {
  const bool single = dtype == DType::kFloat32;
  std::vector<Exact> values;
  for (std::int64_t point = 0; point < count; ++point) {
    const auto exponent =
        static_cast<int>(single ? random.below(269) - 140 : random.below(2090) - 1065);
    for (std::int64_t at = 0; at < dimension; ++at) {
      values.emplace_back(std::ldexp(Wide{random.uniform<double>(-1)},
                                     point % 2 == 0 ? 0 : exponent - static_cast<int>(at % 3)));
    }
  }
  return make_array(dtype, {count, dimension}, values);
}

Planes planes_of(const Array& points, Device device) {
  std::vector<Operand> planes;
  planes.reserve(points.shape()[1]);
  for (std::int64_t at = 0; at < points.shape()[1]; ++at) {
    planes.emplace_back(make_array(points.dtype(), {points.shape()[0]},
                                   values_of(slice(points, 1, at, at + 1)), device));
  }
  return Planes(planes);
}

TEST_P(Geometry, PointsOfAnySizeInRowsPlanesOrAlone) {
  workloads::Random random(1);
  const Array a = points_of_any_size(dtype(), 3001, 3, random);
  const Array b = points_of_any_size(dtype(), 3001, 3, random);
  Reference(a, b).check(asarray(a, device()), asarray(b, device()), dtype());
  Reference(a, b).check(planes_of(a, device()), planes_of(b, device()), dtype());
  const Array point = make_array(dtype(), {3}, {1, -2, 0.5});
  Reference(a, point).check(asarray(a, device()), point, dtype());
  Reference(a, point).check(planes_of(a, device()), Planes{1, -2, 0.5}, dtype());
}

TEST_P(Geometry, AnyDimensionAndStrides) {
  workloads::Random random(2);
  const std::vector<std::int64_t> on_cpu{1, 2, 4, 5, 16, 17, 32, 273, 100'003};
  const std::vector<std::int64_t> elsewhere =
      dtype() == DType::kFloat32 ? std::vector<std::int64_t>{273} : std::vector<std::int64_t>{2};
  for (const std::int64_t dimension : device() == Device::cpu() ? on_cpu : elsewhere) {
    SCOPED_TRACE(dimension);
    const std::int64_t count = dimension > 1000 ? 2 : 101;
    const Array a = points_of_any_size(dtype(), count, dimension, random);
    const Array b = points_of_any_size(dtype(), count, dimension, random);
    Reference(a, b).check(asarray(a, device()), scramble(b, device(), random).view, dtype());
  }
}

TEST_P(Geometry, ALongPointOnTheHostGoesWithAnyDevice) {
  const Array ones = make_array(dtype(), {64}, std::vector<Exact>(64, 1));
  const Array rows = make_array(dtype(), {2, 64}, std::vector<Exact>(128, 3), device());
  EXPECT_THAT(integers_of(distance(ones, rows)), ::testing::ElementsAre(16, 16));
}

TEST_P(Geometry, ParallelVectorsHaveACosineOfAtMostOne) {
  workloads::Random random(3);
  const Array a = asarray(uniform_array(dtype(), {3001, 3}, -1, 1, random), device());
  EXPECT_THAT(values_of(cos_angle(a, a)), ::testing::Each(Exact(1)));
  for (const Exact cosine : values_of(cos_angle(a, evaluate("-3 * a", {{"a", a}})))) {
    ASSERT_GE(cosine.real(), -1);
    ASSERT_LT(cosine.real(), -0.999999);
  }
}

TEST_P(Geometry, ZeroAndInfiniteVectorsHaveNoAngle) {
  const Array v =
      make_array(dtype(), {3, 3}, {0, 0, 0, 1, -kInfinity, 0, 1, std::nanl(""), 0}, device());
  EXPECT_TRUE(identical(norm(v), make_array(dtype(), {3}, {0, kInfinity, std::nanl("")})));
  EXPECT_TRUE(std::ranges::all_of(values_of(cos_angle(v, v)), is_nan));
}

TEST_P(Geometry, InterpolationFollowsEachRow) {
  workloads::Random random(4);
  for (const DType type : {dtype(), promote(dtype(), DType::kComplex64)}) {
    const Array values = uniform_array(type, {3, 1, 50}, -1, 1, random);
    const Array positions = uniform_array(dtype(), {2, 400}, -2, 51, random);
    const Array result =
        interp(scramble(values, device(), random).view, asarray(positions, device()),
               {.outside = 7, .execution = poisoning()});
    ASSERT_EQ(result.shape(), (Shape{3, 2, 400}));
    const std::vector<Exact> table = values_of(values);
    std::vector<Exact> expected;
    for (std::size_t first = 0; first < table.size(); first += 50) {
      for (const Exact position : values_of(positions)) {
        const Wide at = position.real();
        const auto low = first + static_cast<std::size_t>(std::max(at, 0.0L));
        expected.push_back(at < 0 || at > 49 ? 7
                                             : table[low] + (at - std::floor(at)) *
                                                                (table[low + 1] - table[low]));
      }
    }
    EXPECT_TRUE(close(values_of(result), expected, dtype() == DType::kFloat32 ? 5e-8 : 1e-16));
  }
}

TEST_P(Geometry, InterpolationIsExactOnSamplesAndCannotOverflow) {
  const Wide largest = dtype() == DType::kFloat32 ? std::numeric_limits<float>::max()
                                                  : std::numeric_limits<double>::max();
  const Wide nan = std::nanl("");
  const Array values =
      make_array(dtype(), {6}, {-largest, largest, largest, nan, kInfinity, 5}, device());
  const Array positions = make_array(
      dtype(), {10}, {0.5, 1.3, 2, 4, 5, 5.001, -0.001, 1e30, -kInfinity, nan}, device());
  EXPECT_TRUE(
      identical(interp(values, positions, {.execution = poisoning()}),
                make_array(dtype(), {10}, {0, largest, largest, kInfinity, 5, 0, 0, 0, 0, nan})));
}

TEST(Interpolation, ALastIndexThatFloat32LacksIsNotPassed) {
  const float one = 1;
  for (const int bits : {25, 33}) {
    const Array values = Array::borrow(&one, {std::int64_t{1} << bits}, {.strides = {0}});
    const Array positions =
        make_array(DType::kFloat32, {2}, {std::ldexp(0.75L, bits), std::ldexp(1.0L, bits)});
    EXPECT_THAT(integers_of(interp(values, positions)), ::testing::ElementsAre(1, 0));
  }
}

TEST(GeometryErrors, NameTheRule) {
  const Array points = make_array(DType::kInt32, {2, 2}, {3, 4, 6, 8});
  const Array three = Array::empty(DType::kFloat32, {3, 2});
  const Array complex = Array::empty(DType::kComplex64, {2});
  EXPECT_TRUE(identical(norm(points), make_array(DType::kFloat64, {2}, {5, 10})));
  EXPECT_EQ(norm(Array::empty(DType::kFloat32, {0, 40})).shape(), Shape{0});
  EXPECT_THAT([&] { distance(points, Planes{1, 2, 3}); },
              fails_with<ArgumentError>("distance: b must have 2 coordinates as a has, but has 3"));
  EXPECT_THAT([&] { cos_angle(points, three); },
              fails_with<ArgumentError>("(3,), which does not broadcast with (2,)"));
  EXPECT_THAT([&] { norm(Array::empty(DType::kFloat32, {})); },
              fails_with<ArgumentError>("an axis of coordinates"));
  EXPECT_THAT([&] { norm(Array::empty(DType::kFloat32, {2, 0})); },
              fails_with<ArgumentError>("at least one coordinate"));
  EXPECT_THAT([&] { norm(Planes(std::vector<Operand>(17, 1))); },
              fails_with<ArgumentError>("16 planes at most"));
  EXPECT_THAT([&] { norm(complex); }, fails_with<DTypeError>("but holds complex64"));
  EXPECT_THAT([&] { interp(points, three); },
              fails_with<ArgumentError>("axes before the last must broadcast"));
  EXPECT_THAT([&] { interp(Array(), points); }, fails_with<ArgumentError>("not empty"));
  EXPECT_THAT([&] { interp(points, complex); }, fails_with<DTypeError>("positions must be real"));
  EXPECT_THAT([&] { interp(points, points, {.outside = std::complex(0.0, 1.0)}); },
              fails_with<DTypeError>("outside must be real"));
}

}  // namespace
}  // namespace numkiln::testing
