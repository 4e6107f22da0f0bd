#include <array>
#include <cmath>

#include "spamm/problems.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using workloads::Random;

NUMKILN_ON_AND_WITH(Density, cpu_and_cuda_targets, kRealTypes);

std::vector<double> tolerances_for(DType dtype) {
  return dtype == DType::kFloat64 ? std::vector{0.1, 1e-5, 1e-10} : std::vector{0.1, 1e-4};
}

/// A GPU takes small dense matrices whole, and a TileMatrix by its pattern.
enum class Form : std::uint8_t { kDense, kTiles };
constexpr std::array kForms{Form::kDense, Form::kTiles};

Plain density_in(Form form, const Array& h, const Array& s, const DensityOptions& options) {
  if (form == Form::kDense) return Plain(density_matrix(h, s, options).p);
  return Plain(density_matrix(TileMatrix(h), TileMatrix(s), options).p.to_dense());
}

TEST_P(Density, InverseSqrtMeetsItsTolerance) {
  Random random(1);
  const Problem problem = make_problem({}, random);
  const Array s = problem.s.to_array(dtype(), device());
  for (const double tolerance : tolerances_for(dtype())) {
    const auto [z, report] = inverse_sqrt(s, {tolerance, poisoning()});
    const Plain found(z);
    EXPECT_LE((found - problem.z).norm(), tolerance);
    EXPECT_LE(report.error_estimate, tolerance);
    EXPECT_EQ((found - found.transposed()).norm(), 0);
    const Plain identity = diagonal(std::vector<long double>(found.rows(), 1));
    EXPECT_NEAR(report.residual, (found * Plain(s) * found - identity).norm(), tolerance / 20);
    EXPECT_GT(report.iterations, 0);
  }
}

TEST_P(Density, MeetsItsToleranceAndReportsItsResult) {
  Random random(2);
  const Problem problem = make_problem({}, random);
  const TileMatrix h(problem.h.to_array(dtype(), device()));
  const TileMatrix s(problem.s.to_array(dtype(), device()));
  for (const double tolerance : tolerances_for(dtype())) {
    const auto [p, report] = density_matrix(h, s, {60, tolerance});
    const Plain found(p.to_dense());
    EXPECT_LE((found - problem.p).norm(), tolerance);
    EXPECT_LE(report.error_estimate, tolerance);
    const double rounding = dtype() == DType::kFloat64 ? 1e-12 : 1e-4;
    EXPECT_NEAR(report.trace, (found * problem.s).trace(), rounding);
    EXPECT_NEAR(report.band_energy, (found * problem.h).trace(), rounding);
    EXPECT_NEAR(report.idempotency_error, (found * problem.s * found - found).norm(),
                tolerance / 10);
  }
}

TEST_P(Density, BothFormsAreRightOverSeveralBlocks) {
  Random random(9);
  const Problem problem = make_problem({.order = 270, .occupied = 100}, random);
  const Array h = problem.h.to_array(dtype(), device());
  const Array s = problem.s.to_array(dtype(), device());
  const DensityOptions options{100, 1e-3, {}, poisoning()};
  const auto [p, report] = density_matrix(h, s, options);
  EXPECT_LE((Plain(p) - problem.p).norm(), 1e-3);
  EXPECT_NEAR(report.trace, 100, 1e-2);
  EXPECT_NEAR(report.band_energy, (Plain(p) * problem.h).trace(), 1e-3);
  EXPECT_LE((density_in(Form::kTiles, h, s, options) - problem.p).norm(), 1e-3);
}

TEST_P(Density, AnyFillingAndANarrowGap) {
  Random random(3);
  const double tolerance = dtype() == DType::kFloat64 ? 1e-6 : 1e-2;
  const double narrow = dtype() == DType::kFloat64 ? 1e-6 : 1e-2;
  for (const Recipe& recipe :
       {Recipe{90, 0}, Recipe{90, 1}, Recipe{90, 89}, Recipe{90, 90}, Recipe{90, 40, narrow, 1},
        Recipe{90, 40, 0.3, dtype() == DType::kFloat64 ? 1e-4 : 2e-2}}) {
    SCOPED_TRACE(concat(recipe.occupied, " occupied, gap ", recipe.gap));
    const Problem problem = make_problem(recipe, random);
    const Array h = problem.h.to_array(dtype(), device());
    const DensityOptions options{recipe.occupied, tolerance, {}, poisoning()};
    const Array p = recipe.least_eigenvalue == 1
                        ? density_matrix(h, options).p
                        : density_matrix(h, problem.s.to_array(dtype(), device()), options).p;
    EXPECT_LE((Plain(p) - problem.p).norm(), tolerance);
  }
}

TEST_P(Density, TakesAnEarlierInverseSqrt) {
  Random random(4);
  const Problem problem = make_problem({.order = 100}, random);
  const Array h = problem.h.to_array(dtype());
  const Array s = problem.s.to_array(dtype());
  const auto with = [&](const Plain& z) {
    return DensityOptions{60, 1e-3, TileMatrix(z.to_array(dtype())), {.device = device()}};
  };
  const auto [p, report] = density_matrix(h, with(problem.z));
  EXPECT_LE((Plain(p) - problem.p).norm(), 1e-3);
  EXPECT_NEAR(report.trace, 60, 1e-3);
  EXPECT_LE((Plain(density_matrix(h, s, with(1.05 * problem.z)).p) - problem.p).norm(), 1e-3);
  EXPECT_THAT([&] { density_matrix(h, s, with(10 * problem.z)); },
              fails_with<LinAlgError>("inverse_sqrt must be near"));
}

TEST_P(Density, NoUnitIsSpecial) {
  Random random(5);
  const Problem problem = make_problem({.order = 80, .occupied = 30}, random);
  for (const double unit : {1e-8, 1e8}) {
    const Array h = (unit * unit * problem.h).to_array(dtype(), device());
    const Array s = (unit * problem.s).to_array(dtype(), device());
    for (const Form form : kForms)
      EXPECT_LE((unit * density_in(form, h, s, {30, 1e-3 / unit}) - problem.p).norm(), 1e-3);
  }
}

TEST_P(Density, AProjectorNeedsNoEarlyExit) {
  const auto [p, report] = density_matrix(diagonal({-1, 1}).to_array(dtype(), device()), {1, 1e-6});
  EXPECT_LE((Plain(p) - diagonal({1, 0})).norm(), 1e-6);
  EXPECT_NEAR(report.band_energy, -1, 1e-6);
  EXPECT_NEAR(report.trace, 1, 1e-6);
  const Array identity = diagonal({1, 1, 1}).to_array(dtype(), device());
  EXPECT_TRUE(identical(inverse_sqrt(identity, {1e-6}).z, identity));
}

TEST_P(Density, NoGapIsAnError) {
  Random random(6);
  const Problem metal = make_problem({70, 30, 0, 0.5}, random);
  const auto no_gap = fails_with<LinAlgError>("there must be a gap");
  for (const double tolerance : {1.0, 1e-4}) {
    for (const Form form : kForms) {
      EXPECT_THAT(([&] {
                    density_in(form, metal.h.to_array(dtype(), device()),
                               metal.s.to_array(dtype(), device()), {30, tolerance});
                  }),
                  no_gap);
    }
    for (const Plain& h :
         {diagonal({-1, -1, 1}), diagonal({1, 1, 1}), diagonal({0, 0}), diagonal({0, 0, 1, 2})}) {
      EXPECT_THAT(([&] { density_matrix(h.to_array(dtype(), device()), {1, tolerance}); }), no_gap);
    }
  }
}

// The frontier states lie in separate dimers. If an inexact inverse square root made them change
// places, the wrong result would still be idempotent and commute with h.
TEST_P(Density, LevelsThatCannotMixKeepTheirOrder) {
  const auto dimers = [](const std::vector<long double>& levels) {
    Plain matrix(4, 4);
    for (const std::int64_t at : {0, 2}) {
      matrix(at, at) = matrix(at + 1, at + 1) = (levels[at] + levels[at + 1]) / 2;
      matrix(at, at + 1) = matrix(at + 1, at) = (levels[at] - levels[at + 1]) / 2;
    }
    return matrix;
  };
  const double narrow = dtype() == DType::kFloat64 ? 1e-7 : 2e-2;
  for (const long double overlap : {0.3L, 0.6L, 0.9L}) {
    const Plain s = dimers({1 + overlap, 1 - overlap, 1.1, 0.9});
    const auto solve = [&](Form form, long double level, long double gap) {
      const Plain h = s * dimers({level - 1, level, level + gap, level + 1});
      return density_in(form, h.to_array(dtype(), device()), s.to_array(dtype(), device()),
                        {2, 1e-2});
    };
    const Plain right = dimers({1 / (1 + overlap), 1 / (1 - overlap), 0, 0});
    for (const long double level : {-10.0L, 0.0L, 0.5L}) {
      for (const Form form : kForms) {
        EXPECT_LE((solve(form, level, narrow) - right).norm(), 1e-2) << overlap << ", " << level;
        EXPECT_THAT(([&] { solve(form, level, 0); }),
                    fails_with<LinAlgError>("there must be a gap"));
      }
    }
  }
}

TEST_P(Density, AnOverlapThatIsNotPositiveIsAnError) {
  Random random(7);
  const Plain v = local_rotation(70, random);
  const Array h = make_problem({.order = 70}, random).h.to_array(dtype(), device());
  for (const long double least : {-5.0L, -1e-3L, 0.0L}) {
    std::vector<long double> eigenvalues(70, 1);
    eigenvalues[20] = least;
    for (const Plain& overlap :
         {v * diagonal(eigenvalues) * v.transposed(), diagonal(eigenvalues)}) {
      const Array s = overlap.to_array(dtype(), device());
      const auto refused = fails_with<LinAlgError>("s must be positive definite");
      EXPECT_THAT([&] { inverse_sqrt(s, {1e-2}); }, refused) << least;
      for (const Form form : kForms)
        EXPECT_THAT(([&] { density_in(form, h, s, {60, 1e-2}); }), refused) << least;
    }
  }
}

TEST_P(Density, AToleranceOutOfReachIsAnError) {
  Random random(8);
  const Problem problem = make_problem({.order = 80}, random);
  const Array s = problem.s.to_array(dtype(), device());
  const double tolerance = dtype() == DType::kFloat64 ? 1e-16 : 1e-7;
  const auto refused = fails_with<ArgumentError>(concat(dtype(), " can reach"));
  EXPECT_THAT([&] { inverse_sqrt(s, {tolerance}); }, refused);
  const Array h = problem.h.to_array(dtype(), device());
  for (const Form form : kForms)
    EXPECT_THAT(([&] { density_in(form, h, s, {60, tolerance}); }), refused);
}

TEST(DensityErrors, SayWhatToChange) {
  const Array h = diagonal({-1, 1}).to_array(DType::kFloat64);
  const auto call = [](const Array& matrix, const DensityOptions& options) {
    return [=] { density_matrix(matrix, options); };
  };
  const auto wrong = fails_with<ArgumentError>;
  EXPECT_THAT(call(h, {3, 1e-3}), wrong("from 0 to 2, but is 3"));
  EXPECT_THAT(call(h, {.tolerance = 1}), wrong("occupied must be given"));
  EXPECT_THAT(call(h, {1, 0}), wrong("tolerance must be given as a finite number above 0"));
  EXPECT_THAT(call(Plain(2, 3).to_array(DType::kFloat64), {1, 1}), wrong("h must be square"));
  EXPECT_THAT(call(make_array(DType::kFloat64, {2, 2}, {1, 0, 1, 1}), {1, 1}),
              wrong("h must be symmetric"));
  EXPECT_THAT(call(make_array(DType::kFloat64, {2, 2}, {-3000, 0, 1e-3, 1}), {1, 1}),
              wrong("with both triangles"));
  EXPECT_THAT(call(diagonal({NAN, 1}).to_array(DType::kFloat64), {1, 1}),
              wrong("h must be finite"));
  EXPECT_THAT(call(diagonal({-1, 1}).to_array(DType::kFloat16), {1, 1}),
              fails_with<DTypeError>("float32 or float64"));
  EXPECT_THAT(([&] { density_matrix(h, diagonal({1}).to_array(DType::kFloat64), {1, 1}); }),
              wrong("s must have the shape of h"));
  EXPECT_THROW(call(h, {1, 1e-9, {}, {.progress = [](double) { return false; }}})(),
               CancelledError);
}

}  // namespace
}  // namespace numkiln::testing
