#include "neighbors/scenes.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/environment.hpp"
#include "core/text.hpp"

namespace numkiln::testing {
namespace {

template <class Choices>
auto one_of(const Choices& choices, workloads::Random& random) {
  return choices[random.below(std::ssize(choices))];
}

/// Sizes at the edges of a type.
struct Extremes {
  double offset;
  double largest;
  double root_of_largest;
  double root_of_least;
};
constexpr Extremes kOfFloat32{4e6, 3e38, 3e19, 3e-22};
constexpr Extremes kOfFloat64{2e15, 1.7e308, 1.7e154, 2e-161};

void add_row(std::vector<double>& rows, const Scene& scene, Spread spread,
             workloads::Random& random) {
  const bool single = scene.dtype == DType::kFloat32;
  const Extremes& extremes = single ? kOfFloat32 : kOfFloat64;
  const double size = std::pow(10, 6 * random.uniform<double>(-1));
  const bool is_odd = random.below(12) == 0;
  // Rows that draw the same one share a place.
  workloads::Random place(random.below(spread == Spread::kDuplicates ? 7 : 3));
  const std::int64_t odd_axis = random.below(scene.dimension);
  const double oddity = one_of(std::array{kNan, kInf, -kInf, 1e30, -3e38, 1e9, 0.0}, random);
  for (std::int64_t axis = 0; axis < scene.dimension; ++axis) {
    auto x = random.uniform<double>(-1);
    switch (spread) {
      case Spread::kUniform: break;
      case Spread::kGrid: x = std::round(3 * x); break;
      case Spread::kDuplicates: x = is_odd ? x : place.uniform<double>(-1); break;
      case Spread::kHugeOffset: x = extremes.offset + 8 * x; break;
      case Spread::kMixedScales: x *= size; break;
      case Spread::kClusters: x += 1e5 * place.uniform<double>(-1); break;
      case Spread::kOutliers: x = is_odd && (axis == odd_axis || oddity == 0) ? oddity : x; break;
      case Spread::kHuge: x *= is_odd ? extremes.largest : extremes.root_of_largest; break;
      case Spread::kTiny: x *= extremes.root_of_least; break;
    }
    rows.push_back(single ? static_cast<float>(x) : x);
  }
}

}  // namespace

Scene make_scene(DType dtype, std::int64_t dimension, std::int64_t points, std::int64_t queries,
                 Spread spread, workloads::Random& random) {
  Scene scene{dtype, dimension};
  for (std::int64_t row = 0; row < points; ++row) add_row(scene.points, scene, spread, random);
  if (queries == 0) return scene;
  auto& rows = scene.queries.emplace();
  for (std::int64_t row = 0; row < queries; ++row) add_row(rows, scene, spread, random);
  return scene;
}

std::vector<std::int64_t> make_batch(std::int64_t rows, std::int64_t clouds,
                                     workloads::Random& random) {
  std::vector<std::int64_t> batch(rows);
  for (std::int64_t& number : batch) {
    number = 3 * static_cast<std::int64_t>(static_cast<double>(clouds) *
                                           std::pow(random.uniform<double>(), 4));
  }
  std::ranges::sort(batch);
  return batch;
}

int test_scale() {
  return parse_integer<int>(environment("NUMKILN_TEST_SCALE").value_or("1")).value_or(1);
}

}  // namespace numkiln::testing
