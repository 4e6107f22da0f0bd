#include "spamm/whole_algebra.hpp"

#include "spamm/arguments.hpp"
#include "spamm/conversions.hpp"
#include "spamm/problems.hpp"
#include "support/targets.hpp"
#include "workloads/decay.hpp"

namespace numkiln::testing {
namespace {

using namespace tiled;

NUMKILN_ON_AND_WITH(WholeMatrices, cpu_and_cuda_targets, kRealTypes);

TEST_P(WholeMatrices, DoWhatPlainOnesDo) {
  const Execution execution = poisoning();
  const runtime::Errand errand("test", execution, device(), device());
  workloads::Random random(1);
  for (const std::int64_t order : {1, 33, 150}) {
    SCOPED_TRACE(order);
    WholeAlgebra algebra(errand, dtype(), order);
    Plain a(decaying_matrix(dtype(), {order, order}, workloads::Decay::kScattered, 3, random));
    // Tiles that the input lacks must count as zeros.
    for (std::int64_t row = kTile; row < order; ++row) {
      for (std::int64_t column = 0; column < kTile; ++column) a(row, column) = 0;
    }
    const Plain identity = diagonal(std::vector<long double>(order, 1));
    const Plain b = 2 * a.transposed() - identity;
    const double rounding = 16 * algebra.roundoff() * (1 + a.norm()) * (1 + b.norm());
    const auto expect_near = [&](const Algebra::Element& found, const Plain& expected) {
      const Array dense = poisoned(dtype(), {order, order}, device());
      write_dense(errand, WholeAlgebra::unwrap(found), dense);
      EXPECT_LE((Plain(dense) - expected).norm(), rounding);
    };

    const auto x =
        algebra.take(bring_packed("test", "a", errand, a.to_array(dtype(), device()), dtype()));
    const auto turned = algebra.transpose(x);
    const auto y = algebra.scale(2, turned, -1);
    const auto first_square = algebra.multiply(x, turned, 1, Algebra::Symmetry::kSymmetric).value;
    expect_near(algebra.multiply(turned, x, 1, Algebra::Symmetry::kSymmetric).value,
                a.transposed() * a);
    expect_near(first_square, a * a.transposed());
    expect_near(algebra.multiply(x, y, 1, Algebra::Symmetry::kNone).value, a * b);
    expect_near(algebra.add(3, x, -1, y), 3 * a - b);
    expect_near(algebra.identity(2), 2 * identity);

    const auto [distance, first_trace, second_trace] = algebra.compare(x, y);
    EXPECT_NEAR(distance, (a - b).norm(), rounding);
    EXPECT_NEAR(first_trace, a.trace(), rounding);
    EXPECT_NEAR(second_trace, b.trace(), rounding);
    EXPECT_NEAR(algebra.norm(y), b.norm(), rounding);
    EXPECT_NEAR(algebra.trace_of_product(x, y), (a * b).trace(), rounding);
    const Interval bounds = algebra.spectral_bounds(algebra.identity(-3));
    EXPECT_EQ(bounds.low, -3);
    EXPECT_EQ(bounds.high, -3);
  }
}

TEST_P(WholeMatrices, HaveTheSameProductsWhenTheyStream) {
  const Execution execution = poisoning();
  workloads::Random random(2);
  const Array a = decaying_matrix(dtype(), {150, 150}, workloads::Decay::kScattered, 3, random);
  const auto power_by = [&](const runtime::Workers& workers) {
    runtime::Errand errand("test", execution, Device::cpu(), workers.device);
    WholeAlgebra algebra(errand, dtype(), 150, workers.hire("test", execution));
    const auto x = algebra.take(bring_packed("test", "a", errand, a, dtype()));
    const auto square = algebra.multiply(x, algebra.transpose(x), 1, Algebra::Symmetry::kSymmetric);
    const auto cube = algebra.multiply(square.value, x, 1, Algebra::Symmetry::kNone);
    return deliver_dense(errand, WholeAlgebra::unwrap(cube.value));
  };
  EXPECT_TRUE(identical(power_by({Device::cpu(), {device()}}), power_by({device()})));
}

}  // namespace
}  // namespace numkiln::testing
