#include "sar/plan.hpp"

#include <gtest/gtest.h>

#include <complex>

#include "sar/polynomials.hpp"

namespace numkiln::testing {
namespace {

using namespace sar;

/// An X-band radar with 1,024 samples, and pixels every 5 cm.
Problem airborne(double accuracy_db) {
  return {.demands = {.pulses = 4096,
                      .samples = 1024,
                      .least_length = 1024,
                      .half_band = 512,
                      .carrier = 17000,
                      .least_carrier = 16000,
                      .wavenumber = 415,
                      .intervals_per_metre = 1 / 256.0,
                      .depth = 0.8,
                      .nearest = 1e4,
                      .farthest = 1e4},
          .accuracy_db = accuracy_db,
          .pixels = 4096 * 4096,
          .radius = 0.6,
          .quadratic_radius = 0.9};
}

double worst_miss(const Basis& basis, int degree, double w) {
  double worst = 0;
  for (int step = -50; step <= 50; ++step) {
    const double t = step / 100.0;
    std::complex<double> value;
    for (int m = 0; m <= degree; ++m) {
      for (int j = 0; j < Basis::kPowers; ++j)
        value += basis.of[m][j] * std::pow(w, 2 * j) * std::pow(t, m) *
                 (m % 2 == 1 ? std::complex(0.0, w) : 1);
    }
    worst = std::max(worst, std::abs(value - std::polar(1.0, w * t)));
  }
  return worst;
}

TEST(SarPolynomials, MissByTheirBoundOrALittleLess) {
  for (int degree = 1; degree <= kMostDegree; ++degree) {
    for (const double turns : {0.02, 0.1, 0.3, 0.5}) {
      const double miss = worst_miss(basis_for(degree), degree, kTau * turns);
      EXPECT_LE(miss, interpolation_error(degree, turns) + 2e-7) << degree << " " << turns;
      EXPECT_GE(miss, interpolation_error(degree, turns) / 2) << degree << " " << turns;
    }
  }
}

TEST(SarPlan, TakesTheCheapestRangingThatIsAccurate) {
  Problem problem = airborne(60);
  const Plan far = plan_for_gpu(problem);
  EXPECT_EQ(far.ranging, Ranging::kQuadratic);
  EXPECT_TRUE(far.has_half_tables);
  EXPECT_EQ(far.resolution.length, 3072);
  problem.demands.nearest = 20;
  EXPECT_EQ(plan_for_gpu(problem).ranging, Ranging::kSeries);
  EXPECT_GT(plan_for_gpu(problem).terms, 3);
  problem.demands.nearest = 1;
  EXPECT_EQ(plan_for_gpu(problem).ranging, Ranging::kExact);
  const Plan exact = plan_for_gpu(airborne(100));
  EXPECT_EQ(exact.ranging, Ranging::kExact);
  EXPECT_FALSE(exact.has_half_tables);
}

TEST(SarPlan, CountsInRadiansOnlyWhereFloat16HoldsTheCoefficients) {
  for (const double carrier : {100, 17'000, 500'000}) {
    Problem problem = airborne(60);
    problem.demands.carrier = problem.demands.least_carrier = carrier;
    EXPECT_EQ(plan_for_gpu(problem).is_in_radians, carrier == 17'000) << carrier;
  }
}

TEST(SarPlan, CorrectsUnevennessOnlyWhereTheAccuracyNeedsIt) {
  for (const auto& [accuracy_db, corrections] : {std::pair{40, 0}, {70, 1}, {100, 1}}) {
    Problem problem = airborne(accuracy_db);
    problem.demands.drift = 1e-3;
    EXPECT_EQ(plan_for_cpu(problem, 16, 1).resolution.corrections, corrections);
  }
}

TEST(SarPlan, GivesEachThreadItsOwnTurnsUnlessTheirScratchIsLarge) {
  Problem problem = airborne(60);
  const Plan alone = plan_for_cpu(problem, 16, 1);
  const Plan shared = plan_for_cpu(problem, 16, 12);
  EXPECT_EQ(alone.turns_at_once, 1);
  EXPECT_EQ(shared.turns_at_once, 12);
  EXPECT_EQ(shared.pulses_in_turn, alone.pulses_in_turn);
  EXPECT_LT((plan_for_cpu(problem, 16, 4096).turns_at_once - 1) * alone.pulses_in_turn,
            alone.pulses_in_block);
  EXPECT_EQ(plan_for_gpu(problem).turns_at_once, 1);

  for (const double least_length : {1024, 1 << 14, 1 << 16}) {
    problem.demands.least_length = least_length;
    const Plan plan = plan_for_cpu(problem, 16, 4096);
    const Resolution& sizes = plan.resolution;
    EXPECT_LE(plan.turns_at_once * plan.pulses_in_turn * sizes.planes() *
                  (sizes.samples + sizes.length) * 8,
              32 << 20);
  }

  problem.demands.least_length = 1 << 21;
  problem.demands.depth = 1e-3;
  const Plan large = plan_for_cpu(problem, 16, 12);
  EXPECT_GT(large.pulses_in_block, large.pulses_in_turn);
  EXPECT_EQ(large.turns_at_once, 1);
}

TEST(SarPlan, TakesShorterTurnsThroughADeeperScene) {
  Problem problem = airborne(60);
  problem.demands.samples = 128;
  problem.demands.least_length = 128;
  problem.demands.half_band = 64;
  const Plan shallow = plan_for_cpu(problem, 16, 1);
  problem.demands.depth = 8;
  EXPECT_LT(2 * plan_for_cpu(problem, 16, 1).pulses_in_turn, shallow.pulses_in_turn);
}

TEST(SarPlan, KeepsItsTablesSmallHoweverLargeTheCollectionOrTheScene) {
  for (const double depth : {1e-3, 1.0, 300.0, 1e6}) {
    Problem problem = airborne(60);
    problem.demands.pulses = 10'000'000;
    problem.demands.depth = depth;
    for (const Plan& plan : {plan_for_gpu(problem), plan_for_cpu(problem, 8, 1)}) {
      EXPECT_LE(plan.pulses_in_block * plan.resolution.cells, 1 << 22);
      EXPECT_EQ(plan.wraps, depth == 1e6);
      EXPECT_TRUE(plan.needs_double_sums);
    }
  }
}

}  // namespace
}  // namespace numkiln::testing
